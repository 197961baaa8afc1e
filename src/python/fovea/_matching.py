"""Matching graphs, and measuring a matching."""

import json
from collections.abc import Callable, Sequence
from typing import Any, overload

from ._clues import attributes_of, groups_of, pairs_of, prior_of
from ._graphs import Graph, graph_of
from ._job import RESULT, Job
from ._matches import Grouping, Matching
from ._request import Reply, Table
from ._running import solve


def _add_graphs(job: Job, sources: Sequence[Any], options: dict[str, Any]) -> list[Graph]:
    """Takes the options that name nodes out of `options`."""
    # As in networkx.
    options |= {key: "none" for key in ("weight", "type") if options.get(key, "") is None}
    labels = "ab" if len(sources) == 2 else [f"graph {k + 1}" for k in range(len(sources))]
    graphs = [graph_of(source, options, k) for source, k in zip(sources, labels, strict=True)]
    for label, graph in zip(labels, graphs, strict=True):
        job.add_file(label, graph.source)
    for keyword in ("seeds", "start", "truth"):
        if (pairs := options.pop(keyword, None)) is None:
            continue
        table = _correspondence(pairs, graphs, keyword)
        if keyword == "truth" or not isinstance(table, Table) or any(map(len, table.columns)):
            job.set_files(keyword, table)
    return graphs


def _correspondence(source: Any, graphs: Sequence[Graph], what: str) -> Any:
    if len(graphs) == 2:
        return pairs_of(source, graphs[0].nodes, graphs[1].nodes, what)
    return groups_of(source, [graph.nodes for graph in graphs], what)


@overload
def match(
    a: Any,
    b: Any,
    *,
    seeds: Any = None,
    prior: Any = None,
    attributes: Any = None,
    top: int = 1,
    workers: int = 1,
    comm: Any = None,
    **options: Any,
) -> Matching: ...
@overload
def match(a: Any, b: Any, c: Any, /, *more: Any, **options: Any) -> Grouping: ...
def match(
    a: Any,
    b: Any,
    *more: Any,
    seeds: Any = None,
    prior: Any = None,
    attributes: Any = None,
    top: int = 1,
    workers: int = 1,
    comm: Any = None,
    **options: Any,
) -> Matching | Grouping:
    """Finds which node of `a` is which node of `b`. Neither names nor order play a part.

    Parameters
    ----------
    a, b, more
        Each a SciPy or NumPy adjacency matrix, a networkx or igraph graph, a DataFrame or list of
        edges, an `edge_index` or the Data that has it, or a path.
    seeds
        Pairs that are kept as given: a dict, rows (a, b), a DataFrame, a path, a Matching, or an
        array like its `partner`. `start` and `truth` take the same. With more graphs, a row has a
        node or None for each.
    prior
        How alike pairs are: a matrix, a dict by pair, rows (a, b, score), a DataFrame or a path.
    attributes
        For each graph a DataFrame (by its column "node", or else its index), a dict by node, an
        array with a row for each node, or a path. By default, the attributes that the nodes of all
        graphs carry. A list of names picks among those, and False leaves them out.
    top
        Candidates for each node in `to_frame()`.
    workers, comm, options
        See `help(fovea)` and `fovea.options("match")`.

    Returns
    -------
    A Matching; for three or more graphs, a Grouping.
    """

    def prepare(job: Job) -> Callable[[Reply], Matching | Grouping]:
        options["seeds"] = seeds
        graphs = _add_graphs(job, [a, b, *more], options)
        nodes = [graph.nodes for graph in graphs]
        if prior is not None:
            job.set_files("prior", prior_of(prior, nodes[0], nodes[1]))
        if tables := attributes_of(attributes, graphs):
            job.set_files("attributes", *tables)
        job.set_options(options | {"top": None if top == 1 else top})
        paths = job.request.files
        job.request.named += [p for p, n in zip(paths, nodes, strict=True) if not n.are_given]

        def finish(reply: Reply) -> Matching | Grouping:
            for path, members in zip(paths, nodes, strict=True):
                members.found = reply.names.get(path)
            return Grouping(reply, nodes) if more else Matching(reply, *nodes)

        return finish

    return solve("match", prepare, workers, comm)


def score(
    a: Any,
    b: Any,
    matches: Any,
    *,
    truth: Any = None,
    workers: int = 1,
    comm: Any = None,
    **options: Any,
) -> dict[str, Any]:
    """Measures the edges and the weight that a matching conserves and, with `truth`, its accuracy.

    The graphs are as for `match`, and `matches`, `truth` and `seeds` as its seeds.
    """

    def prepare(job: Job) -> Callable[[Reply], dict[str, Any]]:
        options["truth"] = truth
        graphs = _add_graphs(job, [a, b], options)
        job.add_file("matches", _correspondence(matches, graphs, "matches"))
        job.set_options(options)
        return lambda reply: dict(json.loads(reply.outputs[RESULT]))

    return solve("score", prepare, workers, comm)
