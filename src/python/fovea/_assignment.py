"""Quadratic assignment."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import _core
from ._clues import pairs_of
from ._graphs import is_sparse
from ._job import Job
from ._request import Array, Reply, Table
from ._result import Result
from ._running import solve
from ._tables import Nodes, as_array, as_reals, is_path

_SCIPY_METHODS = ("faq", "2opt")
# These steer SciPy's own iterations.
_SCIPY_TUNING = ("P0", "shuffle_input", "maxiter", "tol", "partial_guess")


class Assignment(Result):
    """`permutation` has the location of each facility, counted from 0, and `cost` its cost."""

    def __init__(self, reply: Reply, matrices: list[Array]) -> None:
        super().__init__(reply)
        size, cost, *locations = map(int, self.content.split())
        self.permutation: Array = np.array(locations) - 1
        self.cost: float = cost
        if matrices:
            # The command has seen them scaled to whole numbers.
            flow, distance = matrices
            self.cost = float(np.vdot(flow, distance[np.ix_(self.permutation, self.permutation)]))
            self.content = f"{size} {self.cost:.17g}\n".encode() + self.content.split(b"\n", 1)[1]

    def to_dict(self) -> dict[int, int]:
        return dict(enumerate(self.permutation.tolist()))

    def _rows(self, rows: slice) -> dict[str, Any]:
        return {"facility": range(len(self.permutation))[rows], "location": self.permutation[rows]}

    def _headline(self) -> str:
        return f"Assignment of {len(self.permutation)} facilities: cost {self.cost:.12g}"


def _square(matrix: Any, what: str) -> Array:
    array = as_reals(matrix.toarray() if is_sparse(matrix) else matrix, what)
    if array.ndim != 2 or array.shape[0] != array.shape[1]:
        raise ValueError(f"{what} must be a square matrix, but has the shape {array.shape}")
    return array


def _start_file(start: Any, instance: bytes | str) -> Any:
    if is_path(start):
        return start
    order = as_array(start.permutation if isinstance(start, Assignment) else start)
    return _core.solution_text(
        instance, np.ascontiguousarray(order.astype(np.int64, casting="safe"))
    )


def _seeds_table(seeds: Any) -> Any:
    """The command counts from 1."""
    table = pairs_of(seeds, Nodes(None), Nodes(None), "seeds")
    if not isinstance(table, Table):
        return table
    return Table(table.header, [_core.Column(cells).numbers() + 1 for cells in table.columns])


def qap(
    flow: Any,
    distance: Any = None,
    *,
    maximize: bool = False,
    seeds: Any = None,
    start: Any = None,
    workers: int = 1,
    comm: Any = None,
    **options: Any,
) -> Assignment:
    """Finds the permutation p with the least sum of flow[i, j] * distance[p[i], p[j]].

    Parameters
    ----------
    flow, distance
        Square matrices of one size; or only the path of a QAPLIB file.
    maximize
        Seek the largest sum. Only for matrices.
    seeds
        Pairs (facility, location) that are kept, as a dict or rows.
    start
        A permutation or an Assignment to improve, or the path of a .sln file.
    workers, comm, options
        See `help(fovea)` and `fovea.options("qap")`.
    """

    def prepare(job: Job) -> Callable[[Reply], Assignment]:
        matrices = []
        if is_path(flow):
            if distance is not None or maximize:
                raise TypeError("a path takes neither a distance nor maximize=")
            instance: bytes | str = job.add_file("instance", flow)
        else:
            matrices = [_square(flow, "flow"), _square(distance, "distance")]
            first, second = (matrix.ravel() for matrix in matrices)
            instance = _core.qaplib_text(len(matrices[0]), first, second, bool(maximize))
            job.add_file("instance", instance)
        if start is not None:
            job.set_files("start", _start_file(start, instance))
        if seeds is not None and (is_path(seeds) or len(seeds)):
            job.set_files("seeds", _seeds_table(seeds))
        job.set_options(options)
        return lambda reply: Assignment(reply, matrices)

    return solve("qap", prepare, workers, comm)


def quadratic_assignment(
    A: Any, B: Any, method: str = "faq", options: Mapping[str, Any] | None = None
) -> Any:
    """As scipy.optimize.quadratic_assignment, and with its OptimizeResult. Needs SciPy.

    Both methods run `qap`. Of SciPy's options, `maximize`, `partial_match` and `rng` act, and those
    that tune its own methods are ignored. All others go to `qap`.
    """
    from scipy.optimize import OptimizeResult

    if method.lower() not in _SCIPY_METHODS:
        raise ValueError(f"method {method} must be in {list(_SCIPY_METHODS)}")
    settings = {key: value for key, value in (options or {}).items() if key not in _SCIPY_TUNING}
    if (rng := settings.pop("rng", None)) is not None:
        legacy = isinstance(rng, np.random.RandomState)
        draw = rng.randint if legacy else np.random.default_rng(rng).integers
        settings["seed"] = int(draw(2**31))
    if (pairs := settings.pop("partial_match", None)) is not None and np.size(pairs):
        settings["seeds"] = np.atleast_2d(pairs)
    A, B = (matrix if is_sparse(matrix) else np.atleast_2d(matrix) for matrix in (A, B))
    if A.shape == B.shape == (0, 0):
        return OptimizeResult(col_ind=np.empty(0, np.int64), fun=0.0, nit=0)
    result = qap(A, B, **settings)
    return OptimizeResult(col_ind=result.permutation, fun=result.cost, nit=result.report["rounds"])
