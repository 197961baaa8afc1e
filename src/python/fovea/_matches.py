"""The results of `match`."""

import functools
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from . import _core
from ._request import Array, Reply
from ._result import Result, whole_numbers
from ._tables import Nodes


class Matching(Result):
    """Which node of B is which node of A.

    partner
        For each node of A, in the order of `nodes_a`, a place in `nodes_b`, or -1.
    confidence
        The probability that each entry of `partner` is right.
    solutions
        A row like `partner` for each whole matching that `solutions=` asked for.

    `to_frame()` also holds the further candidates that `top=` asked for.
    """

    def __init__(self, reply: Reply, a: Nodes, b: Nodes) -> None:
        super().__init__(reply)
        self._a, self._b = a, b
        columns = _core.parse_csv(self.content)
        nodes, partners = (side.places_of(columns[k]) for side, k in ((a, "a"), (b, "b")))
        confidence = columns["confidence"].numbers()
        rank, solution = (whole_numbers(columns, k, len(nodes)) for k in ("rank", "solution"))
        self._table = {"a": nodes, "b": partners, "confidence": confidence}
        self._table |= {k: v for k, v in (("rank", rank), ("solution", solution)) if k in columns}

        best = rank == 1
        self.solutions: Array = np.full((solution.max(initial=0), len(a)), -1)
        self.solutions[solution[best] - 1, nodes[best]] = partners[best]
        self.partner: Array = self.solutions[0] if len(self.solutions) else np.full(len(a), -1)
        first = best & (solution == 1)
        self.confidence: Array = np.zeros(len(a))
        self.confidence[nodes[first]] = confidence[first]

    @property
    def nodes_a(self) -> Sequence[Hashable]:
        """In the graph's own order. Those of a file or a table are sorted, shorter names first."""
        return self._a.labels

    @property
    def nodes_b(self) -> Sequence[Hashable]:
        return self._b.labels

    def to_dict(self) -> dict[Any, Any]:
        """The partner of each node of A that has one, in the caller's names."""
        rows = np.flatnonzero(self.partner >= 0)
        return dict(
            zip(self._a.labels_at(rows), self._b.labels_at(self.partner[rows]), strict=True)
        )

    @functools.cached_property
    def _order(self) -> Array:
        key = self._table.get("solution", 0) * len(self._a) + self._table["a"]
        return np.argsort(key, kind="stable")

    def _rows(self, rows: slice) -> dict[str, Any]:
        columns = {name: values[self._order[rows]] for name, values in self._table.items()}
        partners = self._b.labels_at(columns["b"])
        return columns | {
            "a": self._a.labels_at(columns["a"]),
            # Beside a None, pandas would turn whole numbers into reals.
            "b": np.fromiter(partners, object) if np.any(columns["b"] < 0) else partners,
        }

    def _headline(self) -> str:
        matched = self.partner >= 0
        return (
            f"Matching: {matched.sum()} of {matched.size} nodes have a partner, "
            f"about {self.confidence[matched].sum():.0f} of them the right one"
        )


class Grouping(Result):
    """Which nodes of three or more graphs are the same.

    group
        For each graph, an array with the group of each node in `nodes`.
    confidence
        Likewise, the probability that the node belongs to its group.
    """

    def __init__(self, reply: Reply, nodes: Sequence[Nodes]) -> None:
        super().__init__(reply)
        self._nodes = nodes
        columns = _core.parse_csv(self.content)
        names = np.array(columns["node"].texts(), dtype=object)
        group, graph = (whole_numbers(columns, key, len(names)) for key in ("group", "graph"))
        confidence = columns["confidence"].numbers()
        places = np.empty(len(names), np.int64)
        self.group: list[Array] = []
        self.confidence: list[Array] = []
        for number, members in enumerate(nodes, start=1):
            rows = np.flatnonzero(graph == number)
            places[rows] = members.places_of(_core.Column(names[rows].tolist()))
            rows = rows[np.argsort(places[rows])]
            self.group.append(group[rows])
            self.confidence.append(confidence[rows])
        self._table = {"group": group, "graph": graph, "node": places, "confidence": confidence}

    @property
    def nodes(self) -> list[Sequence[Hashable]]:
        return [nodes.labels for nodes in self._nodes]

    def to_dict(self) -> dict[int, tuple[Any, ...]]:
        """For each group, its node in each graph, or None."""
        members = [
            dict(zip(group.tolist(), labels, strict=True))
            for group, labels in zip(self.group, self.nodes, strict=True)
        ]
        groups = np.unique(self._table["group"]).tolist()
        return {group: tuple(member.get(group) for member in members) for group in groups}

    def _rows(self, rows: slice) -> dict[str, Any]:
        columns = {name: values[rows] for name, values in self._table.items()}
        labels = self.nodes
        members = zip(columns["graph"].tolist(), columns["node"].tolist(), strict=True)
        return columns | {"node": [labels[graph - 1][place] for graph, place in members]}

    def _headline(self) -> str:
        groups = np.unique(self._table["group"]).size
        return f"Grouping: {groups} groups among the nodes of {len(self.group)} graphs"
