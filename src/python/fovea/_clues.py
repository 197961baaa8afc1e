"""What a caller knows beside the graphs, as tables: pairs, priors and attributes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ._core import parse_csv
from ._graphs import Graph, columns_of, is_sparse
from ._matches import Grouping, Matching
from ._request import Cells, Table
from ._tables import Nodes, as_array, as_reals, cells_of, is_frame, is_path, make_table, table_of


def _columns_of_rows(rows: Any, width: int, what: str) -> list[Any]:
    if hasattr(rows, "__array__"):
        array = as_array(rows)
        if array.size and (array.ndim != 2 or array.shape[1] != width):
            raise ValueError(f"{what} must have {width} columns, but has the shape {array.shape}")
        return [*array.reshape(-1, width).T]
    try:
        listed = [tuple(row) for row in rows]
    except TypeError:
        raise TypeError(f"{what} must be a dict, a table, or rows of {width} items") from None
    if any(len(row) != width for row in listed):
        raise ValueError(f"each row of {what} must have {width} items")
    return [[row[k] for row in listed] for k in range(width)]


def _frame_of_pairs(frame: Any, a: Nodes, b: Nodes, what: str) -> Table:
    ends = ("a", "b") if {"a", "b"} <= set(frame.columns) else frame.columns[:2]
    spelling = {name: nodes.spell for name, nodes in zip(ends, (a, b), strict=False)}
    return make_table(
        ((name, spelling.get(name, cells_of)(values)) for name, values in frame.items()), what
    )


def _table_of_result(result: Matching | Grouping) -> Table:
    columns = parse_csv(result.content)
    return Table([*columns], [*columns.values()])


def pairs_of(pairs: Any, a: Nodes, b: Nodes, what: str) -> Any:
    """From a path, a DataFrame, a Matching, a dict, pairs, or an array like Matching.partner."""
    if is_path(pairs):
        return pairs
    if isinstance(pairs, Matching):
        return _table_of_result(pairs)
    if is_frame(pairs):
        return _frame_of_pairs(pairs, a, b, what)
    if hasattr(pairs, "items"):
        pairs = pairs.items()
    elif isinstance(pairs, list | range) and all(isinstance(k, int | np.integer) for k in pairs):
        pairs = np.array(pairs, dtype=np.int64)
    if hasattr(pairs, "__array__") and np.ndim(pairs) == 1 and len(pairs):
        partner = as_array(pairs)
        if partner.dtype.kind not in "iu":
            raise TypeError(f"{what} must hold whole numbers, not {partner.dtype}")
        a.every(len(partner), what)
        rows = np.flatnonzero(partner != -1)
        return Table(["a", "b"], [a.at(rows, what), b.at(partner[rows], what)])
    firsts, seconds = _columns_of_rows(pairs, 2, what)
    return Table(["a", "b"], [a.spell(firsts), b.spell(seconds)])


def groups_of(groups: Any, nodes: Sequence[Nodes], what: str) -> Any:
    """From a path, a DataFrame, a Grouping, or rows with a node or None for each graph."""
    if is_path(groups) or is_frame(groups):
        return table_of(groups, what)
    if isinstance(groups, Grouping):
        return _table_of_result(groups)
    members = [
        (group, graph + 1, name)
        for graph, labels in enumerate(_columns_of_rows(groups, len(nodes), what))
        for group, name in enumerate(cells_of([*nodes[graph].spell(labels)]), start=1)
        if name
    ]
    columns = _columns_of_rows(members, 3, what)
    return Table(["group", "graph", "node"], [cells_of(column) for column in columns])


def prior_of(prior: Any, a: Nodes, b: Nodes) -> Any:
    """From a path, a DataFrame, a matrix over both graphs' nodes, a dict of pairs, or triples."""
    what = "prior"
    if is_path(prior):
        return prior
    if is_frame(prior):
        return _frame_of_pairs(prior, a, b, what)
    header = ["a", "b", "score"]
    if is_sparse(prior) or getattr(prior, "shape", None) == (len(a), len(b)):
        if is_sparse(prior):
            entries = prior.tocoo()
            rows, columns, scores = entries.row, entries.col, entries.data
        else:
            rows, columns = np.nonzero(as_array(prior))
            scores = as_array(prior)[rows, columns]
        return Table(header, [a.at(rows, what), b.at(columns, what), as_reals(scores, what)])
    if isinstance(prior, Mapping):
        prior = [(*pair, score) for pair, score in prior.items()]
    firsts, seconds, scores = _columns_of_rows(prior, 3, what)
    return Table(header, [a.spell(firsts), b.spell(seconds), as_reals(scores, what)])


def _flattened(columns: Mapping[str, Any]) -> Iterator[tuple[str, Cells]]:
    """A column of vectors of one length becomes a column for each component."""
    for name, values in columns.items():
        if isinstance(values, list):
            present = [value for value in values if value is not None]
            shapes = {np.shape(value) if hasattr(value, "__len__") else () for value in present}
            if len(shapes) == 1 and (shape := shapes.pop()):
                values = np.array([np.full(shape, np.nan) if v is None else v for v in values])
        if getattr(values, "ndim", 1) == 1:
            yield name, cells_of(values)
        else:
            components = values.reshape(len(values), -1).T
            yield from ((f"{name}{k}", cells_of(part)) for k, part in enumerate(components))


def node_table(source: Any, nodes: Nodes, what: str) -> Any:
    """From a path, a DataFrame, a dict by node, or an array with a row for each node."""
    if is_path(source):
        return source
    if is_frame(source):
        columns = {name: values for name, values in source.items()}
        names = nodes.spell(columns.pop("node", source.index))
    elif hasattr(source, "items"):
        labels, values = _columns_of_rows(source.items(), 2, what)
        names = nodes.spell(labels)
        has_records = all(isinstance(value, Mapping) for value in values)
        columns = columns_of(values) if has_records else {"value": values}
    else:
        array = source.toarray() if is_sparse(source) else as_array(source)
        if array.ndim == 0:
            raise TypeError(f"{what} must be a table, a dict or an array, not {array.dtype}")
        names, columns = nodes.every(len(array), what), {"value": array}
    return make_table([("node", names), *_flattened(columns)], what)


def attributes_of(attributes: Any, graphs: Sequence[Graph]) -> list[Any]:
    """A table for each graph, or none. By default they hold what all graphs' nodes carry."""
    what = "attributes"
    if attributes is False:
        return []
    shared = [key for key in graphs[0].attributes if all(key in g.attributes for g in graphs)]
    if isinstance(attributes, str):
        attributes = [attributes]
    if attributes is None or attributes is True:
        attributes = shared
    if not isinstance(attributes, list | tuple):
        raise TypeError(f"{what} must be a table for each graph, or names of node attributes")
    if not attributes:
        return []
    if all(isinstance(key, str) and key in shared for key in attributes):
        return [
            make_table(
                [
                    ("node", graph.nodes.every(len(graph.nodes), what)),
                    *_flattened({key: graph.attributes[key] for key in attributes}),
                ],
                what,
            )
            for graph in graphs
        ]
    if len(attributes) != len(graphs):
        raise ValueError(
            f"{what} must be {len(graphs)} tables, one for each graph, or some of the "
            f"attributes that the nodes of all carry: {', '.join(shared) or 'they share none'}"
        )
    return [node_table(table, g.nodes, what) for table, g in zip(attributes, graphs, strict=True)]
