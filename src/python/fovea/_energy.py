"""Minimising energies: max-cut, QUBO, Ising, Hopfield, and an image's."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from . import _core
from ._clues import node_table
from ._graphs import edges_of, graph_of, nodes_of
from ._job import Job
from ._request import Array, GraphArrays, Reply
from ._result import Result, whole_numbers
from ._running import solve
from ._tables import Nodes, as_array, as_reals, is_path

_PETSC_MATRIX_CLASS = 1211216
_WHITE = 65535


class Relaxation(Result):
    """The state in which an energy came to rest.

    state
        The value of each of `nodes`; or the image, in the type that it had.
    solutions
        A row like `state` for each of those that `solutions=` asked for.
    """

    def __init__(self, reply: Reply, nodes: Nodes, image_type: Any) -> None:
        super().__init__(reply)
        self._nodes = nodes
        self._is_image = not self.content.startswith((b"node,", b"solution,"))
        self.solutions: Array
        if self._is_image:
            self.solutions = _decode_image(self.content, image_type)[np.newaxis]
        else:
            columns = _core.parse_csv(self.content)
            values = columns["value"].numbers()
            solution = whole_numbers(columns, "solution", len(values))
            if not nodes.are_given:
                names = columns["node"].texts()[: np.count_nonzero(solution == 1)]
                nodes.found = _core.Column(sorted(names, key=lambda name: (len(name), name)))
            self.solutions = np.zeros((solution.max(), len(nodes)))
            self.solutions[solution - 1, nodes.places_of(columns["node"])] = values
            if self.report["options"].get("as") != "hopfield":
                self.solutions = self.solutions.astype(np.int64)
        self.state: Array = self.solutions[0]

    @property
    def nodes(self) -> Sequence[Hashable]:
        return self._nodes.labels

    @property
    def energy(self) -> float:
        """In the problem's own convention. For max-cut it is the weight of the cut."""
        return float(self.report["cut" if "cut" in self.report else "energy"])

    cut = energy

    def to_dict(self) -> dict[Any, Any]:
        return dict(zip(self.nodes, self.state.tolist(), strict=True))

    def _rows(self, rows: slice) -> dict[str, Any]:
        return {} if self._is_image else {"node": self.nodes[rows], "value": self.state[rows]}

    def _headline(self) -> str:
        figure = "cut" if "cut" in self.report else "energy"
        return f"Relaxation of {self.state.size} variables: {figure} {self.energy:.12g}"


def _encode_image(pixels: Array, what: str) -> bytes:
    if pixels.ndim != 2 and pixels.shape[2:] != (3,):
        raise ValueError(f"{what} must be grey or RGB, but has the shape {pixels.shape}")
    if pixels.dtype not in (np.uint8, np.uint16):
        shades = as_reals(pixels, what)
        if not np.all((shades >= 0) & (shades <= 1)):
            raise ValueError(f"{what} must be of uint8 or uint16, or lie between 0 and 1")
        pixels = np.rint(shades * _WHITE).astype(np.uint16)
    height, width = pixels.shape[:2]
    header = f"P{pixels.ndim + 3}\n{width} {height}\n{np.iinfo(pixels.dtype).max}\n"
    return header.encode() + pixels.astype(pixels.dtype.newbyteorder(">")).tobytes()


def _decode_image(content: bytes, original_type: Any) -> Array:
    header = re.match(rb"P([56])\n(\d+) (\d+)\n(\d+)\n", content)
    assert header is not None
    kind, width, height, white = map(int, header.groups())
    stored = np.dtype(np.uint8 if white < 256 else np.uint16)
    pixels = np.frombuffer(content, stored.newbyteorder(">"), offset=header.end()).astype(stored)
    pixels = pixels.reshape((height, width, 3)[: kind - 3])
    return pixels if original_type is None or original_type == stored else pixels / white


def _matrix_file(rows: GraphArrays) -> bytes:
    """In PETSc's binary format, so that a matrix means what it means in a file."""
    assert rows.offsets is not None
    entries = len(rows.targets)
    header = [_PETSC_MATRIX_CLASS, rows.nodes, rows.nodes, entries]
    values = np.ones(entries) if rows.weights is None else rows.weights
    indices = np.concatenate([header, np.diff(rows.offsets), rows.targets])
    return bytes(indices.astype(">i4").tobytes() + values.astype(">f8").tobytes())


def _terms_of(terms: Mapping[Any, Any]) -> tuple[GraphArrays, Nodes]:
    if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in terms):
        raise TypeError("a dict of terms must have pairs of variables as its keys")
    place_of: dict[Hashable, int] = {}
    ends = [[place_of.setdefault(end, len(place_of)) for end in pair] for pair in terms]
    nodes = nodes_of([*place_of])
    places = np.array(ends, dtype=np.int64).reshape(-1, 2).T
    return edges_of(nodes, places, [*terms.values()], None, None, "problem"), nodes


def _problem_of(problem: Any, kind: str | None, options: dict[str, Any]) -> tuple[Any, Nodes]:
    if isinstance(problem, Mapping):
        source, nodes = _terms_of(problem)
    else:
        graph = graph_of(problem, options, "problem")
        source, nodes = graph.source, graph.nodes
    if is_path(source):
        return source, nodes
    if isinstance(source, GraphArrays) and source.offsets is not None and source.names is None:
        return _matrix_file(source), nodes
    options.setdefault("format", "edges")
    if isinstance(source, GraphArrays):
        # Each edge is one term, not two.
        directed = True if kind in ("qubo", "ising") else source.directed
        source = source._replace(directed=directed, types=None, type_names=None)
    return source, nodes


def relax(
    problem: Any,
    kind: str | None = None,
    *,
    bias: Any = None,
    workers: int = 1,
    comm: Any = None,
    **options: Any,
) -> Relaxation:
    """Finds a large cut or a state of low energy, or restores an image.

    Parameters
    ----------
    problem
        A matrix Q, for x'Qx; a dict {(i, j): w} of terms, in which (i, i) is linear; a graph as
        for `match`; an image as an array; or a path.
    kind
        "maxcut", "qubo", "ising", "hopfield" or "image", unless a file says. `as_` is the same.
    bias
        Linear terms: an array, a dict by variable, a DataFrame or a path. `start` takes the same,
        or a Relaxation.
    workers, comm, options
        See `help(fovea)` and `fovea.options("relax")`.
    """

    def prepare(job: Job) -> Callable[[Reply], Relaxation]:
        options["as"] = kind or options.pop("as_", None) or options.get("as")
        options["bias"] = bias
        image_type = None
        if options["as"] == "image" and not is_path(problem):
            pixels = as_array(problem)
            source, nodes, image_type = (
                _encode_image(pixels, "the image"),
                Nodes(None),
                pixels.dtype,
            )
        else:
            source, nodes = _problem_of(problem, options["as"], options)
        job.add_file("problem", source)
        if (mask := options.pop("mask", None)) is not None:
            job.set_files("mask", mask if is_path(mask) else _encode_image(as_array(mask), "mask"))
        for keyword in ("bias", "start"):
            values = options.pop(keyword, None)
            if isinstance(values, Relaxation):
                values = values.to_dict()
            if values is not None:
                job.set_files(keyword, node_table(values, nodes, keyword))
        job.set_options(options)
        return lambda reply: Relaxation(reply, nodes, image_type)

    return solve("relax", prepare, workers, comm)
