import itertools
import unittest

import dimod
import dimod.testing
import fovea
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.optimize
import scipy.sparse as sp


def cost_of(flow, distance, order):
    return np.trace(flow.T @ distance[np.ix_(order, order)])


@pytest.mark.parametrize("seed", range(12))
def test_quadratic_assignment_equals_brute_force(seed):
    random = np.random.default_rng(seed)
    flow, distance = (
        random.normal(size=(2, 6, 6)) if seed % 3 else random.integers(3, size=(2, 6, 6))
    )
    maximize = seed % 2 == 1
    fixed = np.column_stack([random.permutation(6), random.permutation(6)])[: seed % 7]
    costs = [
        cost_of(flow, distance, order)
        for order in itertools.permutations(range(6))
        if all(order[i] == k for i, k in fixed)
    ]
    options = {"maximize": maximize, "partial_match": fixed, "rng": random}
    result = fovea.quadratic_assignment(flow, distance, options=options)
    assert isinstance(result, scipy.optimize.OptimizeResult)
    assert result.fun == pytest.approx(max(costs) if maximize else min(costs))
    assert result.fun == pytest.approx(cost_of(flow, distance, result.col_ind))
    assert np.array_equal(result.col_ind[fixed[:, 0]], fixed[:, 1])


def test_scipys_own_options_are_taken():
    flow, distance = np.random.default_rng(1).integers(9, size=(2, 5, 5))
    best = fovea.qap(flow, distance).cost
    for method, options in [
        ("faq", {"P0": "randomized", "rng": 3}),
        ("2opt", {"partial_guess": []}),
    ]:
        assert fovea.quadratic_assignment(flow.tolist(), distance, method, options).fun == best
    assert fovea.quadratic_assignment(np.empty((0, 0)), np.empty((0, 0))).fun == 0


@pytest.mark.parametrize("pairs", [[[0, 5]], [[-1, 0]], [[0, 1], [0, 2]], [[0, 1], [2, 1]], [[0]]])
def test_a_bad_partial_match_is_refused(pairs):
    with pytest.raises(ValueError, match="seeds"):
        fovea.quadratic_assignment(np.eye(3), np.eye(3), options={"partial_match": pairs})


def test_qap_from_matrices_a_file_and_a_start(tmp_path, program):
    matrices = np.random.default_rng(1).integers(20, size=(2, 9, 9))
    (tmp_path / "nine.dat").write_text(" ".join(map(str, [9, *matrices.ravel()])))
    result = fovea.qap(*matrices)
    assert result.content.decode() == program("qap", "nine.dat")
    assert fovea.qap(tmp_path / "nine.dat", start=result).cost == result.cost
    assert (
        fovea.qap(*matrices, start=result.permutation, seeds={0: result.permutation[0]}).cost
        == result.cost
    )
    with pytest.raises(ValueError, match="start="):
        fovea.qap(*matrices, start=[0] * 9)
    with pytest.raises(ValueError, match="9 x 9"):
        fovea.qap(matrices[0], np.eye(3))


@pytest.mark.parametrize("kind", ["qubo", "ising"])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_a_matrix_relaxes_to_its_least_energy(kind, form):
    random = np.random.default_rng(2)
    matrix, bias = random.normal(size=(8, 8)), random.normal(size=8)
    states = np.array([*itertools.product([0 if kind == "qubo" else -1, 1], repeat=8)])
    energies = np.einsum("si,ij,sj->s", states, matrix, states) + states @ bias
    result = fovea.relax(form(matrix), kind, bias=bias)
    assert result.energy == pytest.approx(energies.min())
    assert np.array_equal(result.state, states[energies.argmin()])


def test_terms_and_graphs_keep_their_names():
    terms = {("x", "x"): -1, ("y", "y"): -2, ("x", "y"): 2, ("y", "x"): 2, ((0, 1), (0, 1)): -1}
    result = fovea.relax(terms, "qubo")
    assert (result.to_dict(), result.energy) == ({"x": 0, "y": 1, (0, 1): 1}, -3)
    grid = nx.grid_2d_graph(4, 5)
    result = fovea.relax(grid, as_="maxcut")
    side = result.to_dict()
    assert result.cut == sum(side[u] != side[v] for u, v in grid.edges) == len(grid.edges)
    assert fovea.relax(grid, "ising").energy == -len(grid.edges)
    ring = nx.to_pandas_edgelist(nx.cycle_graph([10, 30, 20, 5, 7]))
    result = fovea.relax(ring, "maxcut", workers=2)
    assert (result.cut, list(result.nodes)) == (4, [5, 7, 10, 20, 30])


def test_relax_takes_a_start_and_gives_several_solutions():
    ring = nx.cycle_graph("abcdefg")
    result = fovea.relax(ring, "maxcut", solutions=3)
    assert len({tuple(row) for row in result.solutions}) == 3
    assert all(np.sum(row != np.roll(row, 1)) == 6 for row in result.solutions)
    pattern = np.array([1, -1, 1, 1, -1, -1, 1, -1])
    memory = np.outer(pattern, pattern) - np.eye(8)
    for sign in (1, -1):
        recalled = fovea.relax(memory, "hopfield", start=sign * pattern * 0.2 * (np.arange(8) < 3))
        assert np.array_equal(np.sign(recalled.state), sign * pattern)


def test_an_image_comes_back_cleaner():
    clean = np.full((24, 32), 0.3)
    clean[:, 16:] = 0.7
    noisy = np.clip(clean + np.random.default_rng(1).normal(0, 0.05, clean.shape), 0, 1)
    assert np.std(fovea.relax(noisy, "image").state - clean) < 0.025
    restored = fovea.relax((noisy * 255).astype(np.uint8), "image").state
    assert (restored.dtype, restored.shape) == (np.uint8, clean.shape)


@dimod.testing.load_sampler_bqm_tests(fovea.Sampler)
class TestDimodsChecks(unittest.TestCase):
    def test_api(self):
        dimod.testing.assert_sampler_api(fovea.Sampler())


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_the_sampler_finds_the_ground_state(vartype):
    model = dimod.generators.gnp_random_bqm(10, 0.6, vartype, random_state=1)
    model.add_linear_from((v, -1.5) for v in model.variables)
    samples = fovea.Sampler().sample(model, num_reads=3, seed=4)
    assert samples.record.energy == pytest.approx(
        [dimod.ExactSolver().sample(model).first.energy] * 3
    )


def lagged(rows, seed):
    """y' = u - y, for an input that is held between rows."""
    inputs = np.repeat(np.random.default_rng(seed).normal(size=rows // 5), 5)
    outputs = np.zeros(rows)
    for k in range(1, rows):
        outputs[k] = inputs[k - 1] + (outputs[k - 1] - inputs[k - 1]) * np.exp(-0.25)
    return pd.DataFrame({"t": np.arange(rows) / 4, "u": inputs, "y": outputs})


SMALL = {"neurons": 2, "starts": 1, "input_hold": True}


def test_a_model_predicts_saves_and_loads(tmp_path, program):
    train, test = lagged(300, 1), lagged(100, 2)
    model = fovea.learn(train, inputs="u", outputs=["y"], **SMALL)
    prediction = model.predict(test, interval=0.9)
    assert np.std(prediction["y"] - test["y"]) < 0.02
    assert np.all(prediction["y_low"] <= prediction["y_high"])
    assert np.array_equal(
        model.predict(test["u"].to_numpy(), time=test["t"]).outputs[:, 0], prediction["y"]
    )
    model.save(tmp_path / "model.json")
    loaded = fovea.Model.load(tmp_path / "model.json")
    assert loaded.predict(test.set_index("t"), interval=0.9).content == prediction.content
    test.to_csv(tmp_path / "test.csv", index=False)
    program("predict", "model.json", "test.csv", "-o", "predicted.csv")
    assert pd.read_csv(tmp_path / "predicted.csv")["y"].tolist() == pytest.approx(prediction["y"])
    from_arrays = fovea.learn(inputs=train["u"], outputs=train["y"], time=train["t"], **SMALL)
    assert from_arrays.content == model.content


def test_bad_series_and_models_are_refused(tmp_path):
    with pytest.raises(ValueError, match="'z'"):
        fovea.learn(lagged(50, 1), inputs="u", outputs="z")
    with pytest.raises(ValueError, match="length"):
        fovea.learn(inputs=np.ones(5), outputs=np.ones(6))
    (tmp_path / "model.json").write_text("{}")
    with pytest.raises(ValueError, match="model.json"):
        fovea.Model.load(tmp_path / "model.json")
