"""The graphs of other libraries, as arrays."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._request import Array, GraphArrays
from ._tables import Nodes, as_array, as_reals, cells_of, is_frame, is_path, table_of

_TYPE_NAMES = ("type", "relation", "layer")


@dataclass
class Graph:
    source: Any  # A path or a Content.
    nodes: Nodes
    attributes: dict[str, Any] = field(default_factory=dict)  # Columns over the nodes.


def is_sparse(value: object) -> bool:
    return hasattr(value, "tocsr")


def _indices(values: Any, what: str) -> Array:
    array = as_array(values)
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{what} must hold whole numbers, not {array.dtype}")
    return np.ascontiguousarray(array, dtype=np.int32 if array.dtype == np.int32 else np.int64)


def rows_of(matrix: Any, what: str) -> GraphArrays:
    """Shares the indices of a CSR matrix, and its values if they are float64."""
    if not is_sparse(matrix):
        matrix = as_array(matrix)
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"{what} must be a square matrix, but has the shape {matrix.shape}")
    if is_sparse(matrix):
        rows = matrix.tocsr()
        if not rows.has_canonical_format:
            rows = rows.copy()
            rows.sum_duplicates()
        offsets, targets, values = rows.indptr, rows.indices, rows.data
    else:
        if matrix.dtype.kind not in "biuf":
            matrix = as_reals(matrix, what)
        sources, targets = np.nonzero(matrix)
        offsets, values = np.searchsorted(sources, range(len(matrix) + 1)), matrix[sources, targets]
    return GraphArrays(
        nodes=matrix.shape[0],
        offsets=_indices(offsets, what),
        targets=_indices(targets, what),
        weights=None
        if values.dtype.kind != "c" and np.all(values == 1)
        else as_reals(values, what),
    )


def edges_of(
    nodes: Nodes, ends: Any, weights: Any, types: Any, directed: bool | None, what: str
) -> GraphArrays:
    """`ends` has two rows of places among the nodes. Weights and types may be None."""
    sources, targets = _indices(ends, what)
    type_names = None
    if types is not None:
        distinct, types = np.unique(np.asarray(cells_of(types)), return_inverse=True)
        type_names = [str(name) or "none" for name in distinct.tolist()]
    return GraphArrays(
        nodes=len(nodes),
        sources=sources,
        targets=targets,
        weights=None if weights is None else as_reals(weights, f"the weights of {what}").ravel(),
        types=None if types is None else types.astype(np.int32),
        type_names=type_names,
        names=nodes.names,
        directed=directed,
    )


def nodes_of(labels: Sequence[Hashable]) -> Nodes:
    numbers = range(len(labels))
    are_numbers = all(type(label) is int for label in labels) and list(labels) == list(numbers)
    return Nodes(numbers if are_numbers else labels)


def columns_of(records: Sequence[Mapping[Any, Any]]) -> dict[str, Any]:
    keys = dict.fromkeys(key for record in records for key in record)
    return {str(key): [record.get(key) for record in records] for key in keys}


def _edge_values(columns: Mapping[str, Any], options: Mapping[str, Any]) -> tuple[Any, Any]:
    """Weights and types. The command refuses a name that the options give in vain."""
    weights = columns.get(options.get("weight", "weight"))
    if weights is not None:
        weights = [1 if weight is None else weight for weight in weights]
    names = [options["type"]] if "type" in options else _TYPE_NAMES
    return weights, next((columns[name] for name in names if name in columns), None)


def _from_networkx(graph: Any, options: Mapping[str, Any], what: str) -> Graph:
    place_of = {node: place for place, node in enumerate(graph)}
    nodes = nodes_of([*place_of])
    edges = [*graph.edges(data=True)]
    ends = [[place_of[edge[end]] for edge in edges] for end in (0, 1)]
    values = _edge_values(columns_of([edge[2] for edge in edges]), options)
    arrays = edges_of(nodes, ends, *values, graph.is_directed(), what)
    return Graph(arrays, nodes, columns_of([data for _, data in graph.nodes(data=True)]))


def _from_igraph(graph: Any, options: Mapping[str, Any], what: str) -> Graph:
    attributes = {name: graph.vs[name] for name in graph.vs.attributes()}
    # The second is where Graph.from_networkx keeps the names.
    names = [attributes.pop(key) for key in ("name", "_nx_name") if key in attributes]
    nodes = nodes_of(names[0] if names else range(graph.vcount()))
    ends = np.array(graph.get_edgelist(), dtype=np.int64).reshape(-1, 2).T
    values = _edge_values({name: graph.es[name] for name in graph.es.attributes()}, options)
    return Graph(edges_of(nodes, ends, *values, graph.is_directed(), what), nodes, attributes)


def _from_edge_index(ends: Array, data: Any, what: str) -> Graph:
    """`data` is PyTorch Geometric's Data, or None."""
    ends = _indices(ends, what)
    if ends.ndim != 2 or len(ends) != 2:
        raise ValueError(f"the edge_index of {what} must have two rows")
    count, weights, types, features = (
        getattr(data, name, None) for name in ("num_nodes", "edge_weight", "edge_type", "x")
    )
    nodes = Nodes(range(int(ends.max(initial=-1)) + 1 if count is None else count))
    attributes = {} if features is None else {"x": as_array(features)}
    return Graph(edges_of(nodes, ends, weights, types, None, what), nodes, attributes)


def _from_edge_list(edges: Sequence[Any], what: str) -> Graph:
    if {len(edge) for edge in edges} not in ({2}, {3}):
        raise ValueError(f"the edges of {what} must all be (u, v), or all (u, v, weight)")
    place_of: dict[Hashable, int] = {}
    ends = [[place_of.setdefault(end, len(place_of)) for end in edge[:2]] for edge in edges]
    nodes = nodes_of([*place_of])
    weights = [edge[2] for edge in edges] if len(edges[0]) == 3 else None
    return Graph(edges_of(nodes, np.transpose(ends), weights, None, None, what), nodes)


def _from_frame(frame: Any, what: str) -> Graph:
    if frame.index.equals(frame.columns) and len(frame) > 2:
        nodes = nodes_of(frame.index.tolist())
        return Graph(rows_of(frame.to_numpy(), what)._replace(names=nodes.names), nodes)
    columns = [values for _, values in frame.items()]
    columns.sort(key=lambda values: values.dtype.kind == "f")
    return Graph(table_of(frame, what), Nodes(None, columns))


def graph_of(source: Any, options: Mapping[str, Any], what: str) -> Graph:
    """`options` name the edges' weight and type."""
    if is_path(source):
        return Graph(source, Nodes(None))
    if is_frame(source):
        return _from_frame(source, what)
    if hasattr(source, "is_multigraph"):
        return _from_networkx(source, options, what)
    if hasattr(source, "get_edgelist"):
        return _from_igraph(source, options, what)
    if hasattr(source, "edge_index"):
        return _from_edge_index(source.edge_index, source, what)
    if isinstance(source, list) and source and all(isinstance(edge, tuple) for edge in source):
        return _from_edge_list(source, what)
    if not is_sparse(source):
        if not isinstance(source, list) and not hasattr(source, "__array__"):
            raise TypeError(
                f"{what} must be a matrix, an edge_index, a list of edges, a DataFrame, a networkx "
                f"or igraph graph, or a path, not {type(source).__name__}"
            )
        source = as_array(source)
        if source.ndim == 2 and source.shape.count(2) == 1:
            return _from_edge_index(source if len(source) == 2 else source.T, None, what)
    arrays = rows_of(source, what)
    return Graph(arrays, Nodes(range(arrays.nodes)))
