"""One graph, as pandas, networkx, igraph, SciPy and NumPy write it, must come back or be refused."""

import itertools
import json
import os
import random
import re
import subprocess
from functools import partial

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse

BOTH = (False, True)


def sample(weighted, named):
    graph = nx.barabasi_albert_graph(30, 3, seed=1)
    draw = random.Random(2)
    if weighted:
        nx.set_edge_attributes(graph, {e: draw.randint(1, 40) / 4 for e in graph.edges}, "weight")
    return nx.relabel_nodes(graph, lambda k: f"{chr(97 + k % 26)}n{k}") if named else graph


def pandas_ways(graph):
    tables = {
        "edges": nx.to_pandas_edgelist(graph),
        "matrix": nx.to_pandas_adjacency(graph),
    }
    for (kind, table), index, header in itertools.product(tables.items(), BOTH, BOTH):
        names = True if kind == "edges" or index or header else 0
        for ending, sep in (("csv", ","), ("tsv", "\t")):
            write = partial(table.to_csv, sep=sep, index=index, header=header)
            yield f"{kind}-index{index}-header{header}.{ending}", write, names
    edges = tables["edges"]
    for ending in ("gz", "bz2", "xz", "zip"):
        yield f"edges.csv.{ending}", edges.to_csv, True
    yield "european.csv", partial(edges.to_csv, sep=";", decimal=",", index=False), True
    yield "utf16.csv", partial(edges.to_csv, encoding="utf-16", index=False), True
    unnamed = pd.DataFrame(list(edges.itertuples(index=False, name=None)))
    for index in BOTH:
        yield f"unnamed-index{index}.csv", partial(unnamed.to_csv, index=index), True
    yield "edges.json", edges.to_json, True
    yield "edges.pickle", edges.to_pickle, True


def networkx_ways(graph):
    writers = (
        nx.write_edgelist,
        nx.write_weighted_edgelist,
        nx.write_gml,
        nx.write_graphml,
    )
    for write in (*writers, nx.write_gexf, nx.write_pajek):
        yield write.__name__, partial(write, graph), True
    if not nx.is_weighted(graph):
        yield "adjacency", partial(nx.write_adjlist, graph), True
    yield (
        "commas.csv",
        partial(nx.write_edgelist, graph, delimiter=",", data=["weight"]),
        True,
    )
    yield "edges.gz", partial(nx.write_edgelist, graph), True


def igraph_ways(graph):
    other = igraph.Graph.from_networkx(graph)
    other.vs["name"] = other.vs["id"] = [str(node) for node in graph]
    del other.vs["_nx_name"]
    weight = "weight" if nx.is_weighted(graph) else None
    yield "ncol", partial(other.write_ncol, weights=weight), True
    yield "graphml", other.write_graphml, True
    yield "graphmlz", other.write_graphmlz, True
    yield "net", other.write_pajek, True
    yield "gw", partial(other.write_leda, weights=weight), True
    del other.vs["id"]
    yield "gml", other.write_gml, True
    yield "adjacency", partial(other.write_adjacency, attribute=weight), 0
    yield "lgl.lgl", partial(other.write_lgl, weights=weight), True
    if weight is None:
        yield "edgelist", other.write_edgelist, 0


def array_ways(graph):
    sparse = nx.to_scipy_sparse_array(graph)
    dense = sparse.toarray()
    for symmetry in ("general", "symmetric"):
        yield (
            f"{symmetry}.mtx",
            partial(scipy.io.mmwrite, a=sparse, symmetry=symmetry),
            1,
        )
    yield "dense.mtx", partial(scipy.io.mmwrite, a=dense), 1
    yield "sparse.npz", partial(scipy.sparse.save_npz, matrix=sparse), 0
    yield "sparse.mat", partial(scipy.io.savemat, mdict={"A": sparse}), 0
    yield "dense.npy", partial(np.save, arr=dense), 0
    upper = scipy.sparse.triu(sparse).tocoo()
    columns = {"source": upper.row, "target": upper.col}
    if nx.is_weighted(graph):
        columns["weight"] = upper.data
    edges = np.column_stack(list(columns.values()))
    for kind, between in (("txt", " "), ("csv", ",")):
        save = partial(np.savetxt, delimiter=between)
        yield f"dense.{kind}", partial(save, X=dense), 0
        yield f"short.{kind}", partial(save, X=dense, fmt="%g"), 0
        yield f"edges.{kind}", partial(save, X=edges, fmt="%g"), 0
        yield (
            f"named.{kind}",
            partial(save, X=edges, fmt="%g", header=between.join(columns)),
            0,
        )


def fault_in(graph, path, names, folder):
    """None if `path` is `graph`, or the refusal. `names` is True, or the first node's number."""
    clean = folder / "clean.edges"
    nx.write_weighted_edgelist(graph, clean)
    pairs = [(node if names is True else names + k, node) for k, node in enumerate(graph)]
    pd.DataFrame(pairs, columns=["a", "b"]).to_csv(folder / "same.csv", index=False)
    command = [os.environ["FOVEA"], "score", path, clean, folder / "same.csv"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        assert done.returncode == 2 and "same.csv" not in done.stderr, (
            path.name,
            done.stderr,
        )
        return done.stderr
    score = json.loads(done.stdout)
    assert re.search(r"undirected,( weighted,)? 30 nodes", done.stderr.splitlines()[0]), path.name
    assert score["s3"] == 1 and score["min_weight"] == graph.size("weight"), path.name
    assert score["product"] == sum(w * w for *_, w in graph.edges(data="weight", default=1)), (
        path.name
    )
    return None


def test_round_trip(tmp_path):
    refusals = {}
    files = 0
    for weighted, named in itertools.product(BOTH, BOTH):
        graph = sample(weighted, named)
        for ways in (
            pandas_ways,
            networkx_ways,
            igraph_ways,
            *(() if named else (array_ways,)),
        ):
            for name, write, names in ways(graph):
                path = tmp_path / f"{ways.__name__}-{weighted}-{named}-{name}"
                write(str(path))
                files += 1
                if refusal := fault_in(graph, path, names, tmp_path):
                    assert "does not read" in refusal or "--columns" in refusal, refusal
                    refusals[path.name] = refusal
    print(f"{files - len(refusals)} of {files} files need no option; refused: {list(refusals)}")
    assert len(refusals) <= files / 10, list(refusals)
