import pickle
from types import SimpleNamespace

import fovea
import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp


def edge_index(graph):
    ends = np.array(graph.edges).T
    return np.hstack([ends, ends[::-1]])


FORMS = {
    "csr": nx.to_scipy_sparse_array,
    "coo": lambda graph: sp.coo_matrix(nx.to_numpy_array(graph)),
    "dense": nx.to_numpy_array,
    "bool": lambda graph: np.asfortranarray(nx.to_numpy_array(graph) > 0),
    "networkx": lambda graph: graph,
    "igraph": igraph.Graph.from_networkx,
    "frame": nx.to_pandas_edgelist,
    "adjacency frame": nx.to_pandas_adjacency,
    "edge_index": edge_index,
    "data": lambda graph: SimpleNamespace(edge_index=edge_index(graph), num_nodes=len(graph)),
    "edges": lambda graph: list(graph.edges),
    "edge array": lambda graph: np.array(graph.edges),
}


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_planted_answer(pair, form):
    result = fovea.match(FORMS[form](pair.a), FORMS[form](pair.b))
    assert result.to_dict() == dict(enumerate(pair.truth))
    assert result.confidence.mean() > 0.9


def test_arrays_files_and_workers_agree_where_the_answer_is_open(tmp_path, program):
    graphs = [nx.random_labeled_tree(60, seed=seed) for seed in (1, 2)]
    for graph, name in zip(graphs, "ab", strict=True):
        nx.write_edgelist(graph, tmp_path / name, data=False)
    expected = program("match", "a", "b", "--seed", 5).encode()
    rows = [nx.to_scipy_sparse_array(graph, nodelist=range(60)) for graph in graphs]
    from_files = fovea.match(tmp_path / "a", str(tmp_path / "b"), seed=5)
    assert from_files.content == expected
    for result in (fovea.match(*rows, seed=5), fovea.match(*rows, seed=5, workers=3)):
        assert result.content == expected
        assert np.array_equal(result.partner, from_files.partner)


def test_a_shared_numbering_is_no_clue():
    # Every rotation of a ring fits, so only a leak can favour the identity.
    ring = nx.to_scipy_sparse_array(nx.cycle_graph(50))
    hits = [np.mean(fovea.match(ring, ring, seed=k).partner == np.arange(50)) for k in range(20)]
    assert np.mean(hits) < 0.2


def test_answers_come_in_the_callers_names_and_order(pair):
    odd = [
        (1, "x"),
        "=SUM(1)",
        "a,b",
        'say "x"',
        "NA",
        "# 1",
        " lead",
        "two\nlines",
        "é",
        2.5,
        "'=1",
        "```",
        "|---|",
        "x,y,z\nx,y,z",
    ]
    names = [*odd, *(f"n{k}" for k in range(len(odd), 120))]
    a = nx.relabel_nodes(pair.a, dict(enumerate(names)))
    b = nx.relabel_nodes(pair.b, dict(enumerate(names[::-1])))
    expected = {names[k]: names[::-1][pair.truth[k]] for k in range(120)}
    result = fovea.match(a, b, seeds={name: expected[name] for name in odd})
    assert result.to_dict() == expected
    assert list(result.nodes_a) == names
    assert np.array_equal(result.partner, pair.truth)
    assert result.to_frame()["a"].tolist() == names
    assert pickle.loads(pickle.dumps(result)).to_dict() == expected


def test_names_that_print_alike_stay_apart():
    a = nx.Graph([(1, "1"), ("1", "")])
    assert fovea.match(a, nx.path_graph(3)).to_dict()["1"] == 1


def test_nodes_without_a_partner():
    result = fovea.match(nx.complete_graph(6), nx.complete_graph(4))
    assert sorted(result.partner) == [-1, -1, 0, 1, 2, 3]
    assert len(result.to_dict()) == 4
    assert result.to_frame()["b"].isna().sum() == 2


RING = nx.cycle_graph(12)
TURNED = {k: (k + 5) % 12 for k in range(12)}
TWO = {0: 5, 1: 6}


@pytest.mark.parametrize(
    "seeds",
    [
        TWO,
        list(TWO.items()),
        np.array([[0, 5], [1, 6]]),
        np.array([5, 6] + [-1] * 10),
        pd.DataFrame({"b": [5, 6], "a": [0, 1]}),
        pd.Series(TWO),
    ],
)
def test_seeds_fix_a_ring(seeds):
    assert fovea.match(RING, RING, seeds=seeds).to_dict() == TURNED


LIKENESS = np.roll(np.eye(12), 5, axis=1)


@pytest.mark.parametrize(
    "prior",
    [
        LIKENESS,
        sp.csr_array(LIKENESS),
        {pair: 1 for pair in TURNED.items()},
        pd.DataFrame([(*pair, 1.0) for pair in TURNED.items()], columns=["a", "b", "score"]),
    ],
)
def test_a_prior_fixes_a_ring(prior):
    assert fovea.match(RING, RING, prior=prior).to_dict() == TURNED


def test_attributes_fix_a_ring():
    first = np.random.default_rng(1).normal(size=(12, 3))
    second = np.roll(first, 5, axis=0)
    for form in (np.asarray, pd.DataFrame, lambda rows: dict(enumerate(rows))):
        assert fovea.match(RING, RING, attributes=(form(first), form(second))).to_dict() == TURNED
    a, b = RING.copy(), RING.copy()
    nx.set_node_attributes(a, dict(enumerate(first)), "place")
    nx.set_node_attributes(b, dict(enumerate(second)), "place")
    assert fovea.match(a, b).to_dict() == TURNED
    assert fovea.match(*map(igraph.Graph.from_networkx, (a, b))).to_dict() == TURNED
    assert fovea.match(a, b, attributes=False).content == fovea.match(RING, RING).content


@pytest.mark.parametrize("key", ["weight", "type", "capacity"])
def test_edges_values_fix_a_ring(key):
    a = RING.copy()
    nx.set_edge_attributes(a, {edge: k + 1 for k, edge in enumerate(a.edges)}, key)
    b = nx.relabel_nodes(a, TURNED)
    options = {"weight": key} if key == "capacity" else {}
    assert fovea.match(a, b, **options).to_dict() == TURNED


def test_edges_types_are_passed_on():
    layered = nx.MultiGraph(
        [(0, 1, {"layer": "x"}), (0, 1, {"layer": "y"}), (1, 2, {"layer": "y"})]
    )
    assert "of 2 types" in fovea.match(layered, layered).notes[0]
    assert "types" not in fovea.match(nx.Graph(layered), RING, type=None).notes[0]


def test_names_count_only_when_asked():
    words = ["alder", "birch", "cedar", "elm", "hazel", "larch", "maple", "oak", "pine", "yew"]
    a, b = nx.cycle_graph(words), nx.cycle_graph([word + " tree" for word in words])
    assert fovea.match(a, b, names=True, trust_clues=1).to_dict() == {w: w + " tree" for w in words}


def test_direction_counts():
    path = nx.path_graph(9, nx.DiGraph)
    for form in (lambda graph: graph, nx.to_numpy_array):
        assert fovea.match(form(path), form(path.reverse())).partner.tolist() == [*range(9)][::-1]


def test_top_adds_candidates_and_keeps_the_matching():
    twins = nx.karate_club_graph()
    result = fovea.match(twins, twins, top=3, weight=None)
    frame = result.to_frame()
    assert 1 < frame["rank"].max() <= 3
    assert frame[frame["rank"] == 1]["b"].fillna(-1).tolist() == result.partner.tolist()


def test_all_fits_of_a_template():
    square, grid = nx.cycle_graph("pqrs"), nx.grid_2d_graph(4, 4)
    result = fovea.match(square, grid, solutions="all")
    fits = {tuple(result.nodes_b[k] for k in row) for row in result.solutions}
    search = nx.isomorphism.GraphMatcher(grid, square).subgraph_monomorphisms_iter()
    assert fits == {tuple(sorted(fit, key=fit.get)) for fit in search}
    assert len(result.to_frame()) == 4 * len(fits)


def test_a_template_that_does_not_fit_has_no_solutions():
    result = fovea.match(nx.path_graph(3), nx.complete_graph(9), solutions="all", induced=True)
    assert result.solutions.shape == (0, 3)
    assert (result.to_dict(), len(result.to_frame())) == ({}, 0)
    assert "0 of 3" in repr(result)


def test_same_keeps_partners_within_their_class():
    a, b = RING.copy(), RING.copy()
    nx.set_node_attributes(a, {k: "xyz"[k % 3] for k in a}, "side")
    nx.set_node_attributes(b, {k: "xyz"[k // 4] for k in b}, "side")
    pairs = fovea.match(a, b, same="side", objective="overlap").to_dict()
    assert len(pairs) == 12
    assert all(a.nodes[u]["side"] == b.nodes[v]["side"] for u, v in pairs.items())


def test_three_graphs_fall_into_groups(pair):
    third = nx.relabel_nodes(pair.a, lambda node: f"n{node}")
    expected = {(k, pair.truth[k], f"n{k}") for k in range(120)}
    seeds = [(0, pair.truth[0], None), (1, None, "n1")]
    result = fovea.match(pair.rows[0], pair.b, third, seeds=seeds, truth=expected)
    assert set(result.to_dict().values()) == expected
    assert np.array_equal(result.group[0], result.group[1][pair.truth])
    assert result.report["accuracy"] == 1
    assert len(result.to_frame()) == 360
    assert "120 groups" in repr(result)


def test_score_counts_what_numpy_counts(pair):
    partner = pair.truth.copy()
    partner[:30] = np.roll(partner[:30], 1)
    a, b = (rows.toarray() for rows in pair.rows)
    figures = fovea.score(*pair.rows, partner, truth=pair.truth)
    assert figures["conserved_edges"] == (a * b[np.ix_(partner, partner)]).sum() / 2
    assert figures["accuracy"] == 0.75
    assert fovea.score(*pair.rows, fovea.match(*pair.rows), truth=pair.truth)["accuracy"] == 1


def test_results_print_and_save(tmp_path):
    graph = nx.relabel_nodes(nx.path_graph(20), {0: "<b>"})
    result = fovea.match(graph, graph)
    assert "20 of 20" in repr(result)
    assert len(repr(result).splitlines()) < 15
    assert "&lt;b&gt;" in result._repr_html_()
    assert "<b>" not in result._repr_html_()
    result.save(tmp_path / "matches.csv")
    assert fovea.score(graph, graph, tmp_path / "matches.csv")["conserved_edges"] == 19
    assert result.report["command"] == "match"
    assert fovea.match(graph, graph, dry_run=True).report["estimated_memory_bytes"] > 0


def test_a_guess_about_the_input_warns_the_caller():
    with pytest.warns(UserWarning, match="repeated") as caught:
        fovea.match([(1, 2), (1, 2), (2, 3)], RING)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("graph", "options", "error", "cause"),
    [
        (np.ones((3, 4)), {}, ValueError, "square"),
        (np.full((3, 3), np.nan), {}, ValueError, "nan"),
        (np.ones((3, 3)) * 1j, {}, TypeError, "real"),
        (np.zeros((0, 0)), {}, ValueError, "no nodes"),
        (np.array([[0, 1, 2], [1, 2, -1]]), {}, ValueError, "-1"),
        (np.array([[0, 1, 2], [1, 2, 0.5]]), {}, TypeError, "whole"),
        (7, {}, TypeError, "int"),
        ("no such file", {}, ValueError, "no such file"),
        (nx.Graph([("a\0", "b")]), {}, ValueError, "zero byte"),
        (nx.Graph([(0, 1, {"weight": "x"})]), {}, TypeError, "weights"),
        (RING, {"seeds": {99: 0}}, ValueError, "99"),
        (RING, {"seeds": {0: 1, 2: 1}}, ValueError, "another partner"),
        (RING, {"seeds": 3}, TypeError, "seeds"),
        (RING, {"attributes": (np.ones(3), np.ones(12))}, ValueError, "3 rows"),
        (RING, {"effort": "huge"}, ValueError, "effort="),
        (RING, {"time_limt": 1}, TypeError, "time_limit="),
        (RING, {"seed": {}}, TypeError, "seed="),
        (RING, {"top": 0}, ValueError, "top="),
        (RING, {"workers": 0}, ValueError, "workers="),
        (RING, {"workers": 2, "seeds": {99: 0}}, ValueError, "99"),
        (RING, {"comm": 1}, TypeError, "comm="),
    ],
)
def test_bad_input_raises_with_its_cause(graph, options, error, cause):
    with pytest.raises(error, match=cause):
        fovea.match(graph, RING, **options)
    assert fovea.match(RING, RING, seeds=TWO).to_dict() == TURNED
