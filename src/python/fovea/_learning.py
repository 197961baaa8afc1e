"""Learning dynamics from time series."""

import json
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._job import RESULT, Job
from ._request import Array, Reply
from ._result import Result
from ._running import solve
from ._runtime import read_model
from ._tables import as_array, as_reals, is_frame, table_of


def _named_columns(values: Any, names: list[str] | str, what: str) -> dict[str, Any]:
    """The columns of an array with a row for each time, under these names or this stem."""
    array = as_reals(values, what)
    if array.ndim not in (1, 2):
        raise ValueError(f"{what} must have a row for each time, but has the shape {array.shape}")
    columns = array.reshape(len(array), -1).T
    if isinstance(names, str):
        names = [names] if len(columns) == 1 else [f"{names}{k}" for k in range(len(columns))]
    if len(names) != len(columns):
        raise ValueError(f"{what} has {len(columns)} columns, but the model has {len(names)}")
    return dict(zip(names, columns, strict=True))


def _series_of(series: Any) -> Any:
    """A DataFrame's index counts as a column if it has a name or holds times."""
    if is_frame(series):
        name = series.index.name or ("t" if series.index.dtype.kind in "mM" else None)
        if name is not None and name not in series.columns:
            series = series.reset_index(names=name)
    return table_of(series, "a series")


class Prediction(Result):
    """`outputs` has a row for each time and a column for each of the model's outputs.

    `prediction["y"]`, or with `interval=` `prediction["y_low"]`, is one column.
    """

    def __init__(self, reply: Reply, names: list[str]) -> None:
        super().__init__(reply)
        self._columns: dict[str, Array] = {}
        for name, cells in _core.parse_csv(self.content).items():
            try:
                self._columns[name] = cells.numbers()
            except ValueError:  # Dates, or the names of trials.
                self._columns[name] = np.array(cells.texts())
        self.outputs: Array = np.column_stack([self._columns[name] for name in names])

    def __getitem__(self, name: str) -> Array:
        return self._columns[name]

    def to_dict(self) -> dict[str, Array]:
        return dict(self._columns)

    def _rows(self, rows: slice) -> dict[str, Any]:
        return {name: values[rows] for name, values in self._columns.items()}

    def _headline(self) -> str:
        error = f": RMSE {self.report['rmse']:.4g}" if "rmse" in self.report else ""
        return f"Prediction of {len(self.outputs)} rows{error}"


class Model(Result):
    """A trained network. `inputs` and `outputs` are the names of its columns."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(reply)
        stored = json.loads(self.content)
        self.inputs: list[str] = [channel["name"] for channel in stored["inputs"]]
        self.outputs: list[str] = [channel["name"] for channel in stored["outputs"]]

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        """Reads what `save` or the program wrote."""
        return cls(Reply({RESULT: read_model(os.fsdecode(path))}, {}, [], []))

    def predict(
        self, series: Any, *, workers: int = 1, comm: Any = None, **options: Any
    ) -> Prediction:
        """Simulates freely from the inputs.

        `series` is as for `learn`, or an array of inputs; `time` may then be an array too.
        `warm_up=K` sets the state from the first K measured outputs, and `interval=0.9` adds
        limits. See also `fovea.options("predict")`.
        """

        def prepare(job: Job) -> Callable[[Reply], Prediction]:
            table = series
            if not is_frame(series) and (isinstance(series, list) or hasattr(series, "__array__")):
                table = _named_columns(series, self.inputs, "the series") | _times(options)
            job.add_file("model", self.content)
            job.add_file("series", _series_of(table))
            job.set_options(options)
            return lambda reply: Prediction(reply, self.outputs)

        return solve("predict", prepare, workers, comm)

    def _headline(self) -> str:
        return f"Model of {', '.join(self.outputs)} from {', '.join(self.inputs) or 'no input'}"


def _times(options: dict[str, Any]) -> dict[str, Any]:
    """The column for arrays. Without `time`, their rows are one unit apart."""
    times = options.get("time")
    options["time"] = "none" if times is None else "t"
    return {} if times is None else {"t": as_array(times)}


def learn(
    *series: Any,
    inputs: Any = None,
    outputs: Any = None,
    start: Any = None,
    workers: int = 1,
    comm: Any = None,
    **options: Any,
) -> Model:
    """Fits a continuous-time recurrent network to time series.

    Parameters
    ----------
    series
        A DataFrame, a dict of columns or a path for each trial.
    inputs, outputs
        The names of columns. Without a series they are arrays with a row for each time, and so is
        `time`.
    start
        A Model to go on training, or its path.
    workers, comm, options
        See `help(fovea)` and `fovea.options("learn")`.
    """

    def prepare(job: Job) -> Callable[[Reply], Model]:
        trials = [t for item in series for t in (item if isinstance(item, list) else [item])]
        options.update(inputs=inputs, outputs=outputs)
        if not trials:
            if outputs is None:
                raise TypeError("learn() needs a series, or arrays as inputs= and outputs=")
            driving = {} if inputs is None else _named_columns(inputs, "u", "inputs")
            measured = _named_columns(outputs, "y", "outputs")
            trials = [_times(options) | driving | measured]
            options.update(inputs=[*driving], outputs=[*measured])
        for number, trial in enumerate(trials, start=1):
            job.add_file("series" if len(trials) == 1 else f"series {number}", _series_of(trial))
        if start is not None:
            job.set_files("start", start.content if isinstance(start, Model) else start)
        job.set_options(options)
        return Model

    return solve("learn", prepare, workers, comm)
