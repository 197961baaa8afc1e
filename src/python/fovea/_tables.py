"""Callers' tables and names, as the cells of text that the commands read."""

import functools
import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ._core import Column
from ._request import Array, Cells, Table


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_frame(value: object) -> bool:
    return hasattr(value, "columns") and hasattr(value, "iloc")


def as_array(values: Any) -> Array:
    """Also for a PyTorch tensor on any device."""
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)


def as_reals(values: Any, what: str) -> Array:
    array = as_array(values)
    if array.dtype.kind in "biufO":
        try:
            return np.asarray(array, dtype=np.float64, order="C")
        except (TypeError, ValueError):
            pass
    raise TypeError(f"{what} must hold real numbers, not {array.dtype}")


def _cell(value: object) -> str:
    is_missing = value is None or type(value).__name__ in ("NAType", "NaTType")
    return "" if is_missing or (isinstance(value, float) and np.isnan(value)) else str(value)


def cells_of(values: Any) -> Cells:
    if not hasattr(values, "dtype"):
        return [_cell(value) for value in values]
    array = as_array(values)
    if array.ndim != 1:
        raise ValueError(f"a column must be flat, but one has the shape {array.shape}")
    if array.dtype.kind == "M":
        return ["" if text == "NaT" else text for text in np.datetime_as_string(array).tolist()]
    if array.dtype.kind == "m":
        return np.asarray(array / np.timedelta64(1, "s"))
    if np.can_cast(array.dtype, np.int64):
        return np.ascontiguousarray(array, dtype=np.int64)
    if array.dtype.kind == "f":
        return np.ascontiguousarray(array, dtype=np.float64)
    return [_cell(value) for value in array.tolist()]


def make_table(columns: Iterable[tuple[Any, Cells]], what: str) -> Table:
    named = list(columns)
    if len({len(cells) for _, cells in named}) > 1:
        raise ValueError(f"the columns of {what} differ in length")
    return Table([str(name) for name, _ in named], [cells for _, cells in named])


def table_of(source: Any, what: str) -> Any:
    """A path as it is; a DataFrame or a dict of columns as a Table."""
    if is_path(source):
        return source
    if not is_frame(source) and not isinstance(source, Mapping):
        raise TypeError(
            f"{what} must be a path, a DataFrame or a dict of columns, not {type(source).__name__}"
        )
    return make_table(((name, cells_of(values)) for name, values in source.items()), what)


def frame_of(columns: Mapping[str, Any]) -> Any:
    import pandas

    return pandas.DataFrame(columns)


class Nodes:
    """A graph's nodes in the caller's order, and the names that the command knows them by."""

    def __init__(self, labels: Sequence[Hashable] | None, tables: Sequence[Any] = ()) -> None:
        """`labels` is None if only the command finds them, in a file or among `tables`' cells."""
        self._given = labels
        self._tables = tables
        self.found: Column | None = None

    def __len__(self) -> int:
        return len(self.found or () if self._given is None else self._given)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._given is not None:
            return Nodes, (self._given,)
        return Nodes, (None,), {"found": self.found, "labels": self.labels}

    @property
    def are_given(self) -> bool:
        return self._given is not None

    @property
    def are_numbered(self) -> bool:
        return isinstance(self._given, range)

    @functools.cached_property
    def names(self) -> list[str] | None:
        """What a file would call the labels, unless that would confuse two of them."""
        if self._given is None or self.are_numbered:
            return None
        for spell in (str, repr):
            names = [*map(spell, self._given)]
            if len(set(names) - {""}) == len(names):
                return names
        raise ValueError("two nodes of a graph have the same name")

    @functools.cached_property
    def labels(self) -> Sequence[Hashable]:
        if self._given is not None:
            return self._given
        names = self.found or Column([])
        labels: list[Hashable] = [*names.texts()]
        # The first columns come last, and win: they are the likeliest to hold the ends.
        for values in reversed(self._tables):
            distinct = values.drop_duplicates()
            places = Column(cells_of(distinct)).places_in(names)
            for place, label in zip(places.tolist(), distinct.tolist(), strict=True):
                if place >= 0:
                    labels[place] = label
        return labels

    @functools.cached_property
    def _name_of(self) -> dict[Hashable, str]:
        return dict(zip(self._given or (), self.names or (), strict=False))

    def spell(self, labels: Any) -> Cells:
        """The names of some nodes. Unknown ones are left for the command to report."""
        if self.names is None:
            return cells_of(labels)
        labels = labels.tolist() if hasattr(labels, "tolist") else labels
        return [self._name_of.get(label) or _cell(label) for label in labels]

    def at(self, places: Array, what: str) -> Cells:
        """The names at some places in the caller's order."""
        if self._given is None:
            raise TypeError(
                f"{what} must name its nodes, since a file or table gives them no order"
            )
        if places.size and not 0 <= places.min() <= places.max() < len(self):
            raise ValueError(f"{what} does not fit {len(self)} nodes")
        if self.names is None:
            return cells_of(places)
        return [self.names[place] for place in places.tolist()]

    def every(self, rows: int, what: str) -> Cells:
        """All names, for an array with a row for each node."""
        if self._given is not None and rows != len(self):
            raise ValueError(f"{what} has {rows} rows for {len(self)} nodes")
        return self.at(np.arange(rows), what)

    def places_of(self, names: Column) -> Array:
        """Where the command's names stand in the caller's order; -1 for an empty cell."""
        if self.are_numbered:
            return np.nan_to_num(names.numbers(), nan=-1).astype(np.int64)
        return names.places_in(self.found or Column(self.names or []))

    def labels_at(self, places: Array) -> list[Any]:
        """None for -1."""
        labels = self.labels
        return [labels[place] if place >= 0 else None for place in places.tolist()]
