"""What all results have in common."""

import functools
import html
import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._job import REPORT, RESULT
from ._request import Array, Reply
from ._runtime import write_file
from ._tables import frame_of

_ROWS_SHOWN = 8


def _shown(value: object) -> str:
    return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


class Result:
    """A command's answer. `notes` are the lines that the program would have printed."""

    def __init__(self, reply: Reply) -> None:
        self.content = reply.outputs[RESULT]
        self.notes = reply.notes
        self._report = reply.outputs.get(REPORT, b"{}")

    @functools.cached_property
    def report(self) -> dict[str, Any]:
        """Timings, memory, history and the command's own figures."""
        return dict(json.loads(self._report))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file that the program would have written, whole or not at all."""
        write_file(os.fsdecode(path), self.content)

    def to_frame(self) -> Any:
        """A pandas DataFrame, in the caller's names."""
        return frame_of(self._rows(slice(None)))

    def _rows(self, rows: slice) -> Mapping[str, Any]:
        return {}

    def _headline(self) -> str:
        return "\n".join(self.notes)

    def _preview(self) -> list[list[str]]:
        columns = self._rows(slice(_ROWS_SHOWN + 1))
        rows = [[*map(_shown, row)] for row in zip(*columns.values(), strict=True)]
        rows[_ROWS_SHOWN:] = [["..."] * len(columns)] * len(rows[_ROWS_SHOWN:])
        return [[*columns], *rows] if rows else []

    def __repr__(self) -> str:
        rows = self._preview()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join([self._headline(), *("  ".join(map(str.rjust, r, widths)) for r in rows)])

    def _repr_html_(self) -> str:
        rows = "".join(
            "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for row, tag in zip(self._preview(), ["th"] + ["td"] * 2 * _ROWS_SHOWN, strict=False)
        )
        return f"<p>{html.escape(self._headline())}</p><table>{rows}</table>"


def whole_numbers(columns: Mapping[str, _core.Column], name: str, rows: int) -> Array:
    """A column that counts from 1, and is left out if it would hold nothing else."""
    return columns[name].numbers().astype(np.int64) if name in columns else np.ones(rows, np.int64)
