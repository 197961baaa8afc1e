"""FOVEA names the program, and PYTHONPATH leads to the package."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import networkx as nx
import numpy as np
import pytest


class Pair:
    """A random graph on 0, 1, ..., and a shuffled copy that lacks a few edges."""

    def __init__(self, nodes: int, seed: int = 1, lost: float = 0.03) -> None:
        random = np.random.default_rng(seed)
        self.a = nx.gnm_random_graph(nodes, 6 * nodes, seed=seed)
        self.truth = random.permutation(nodes)
        self.b = nx.empty_graph(nodes)
        kept = [edge for edge in self.a.edges if random.random() >= lost]
        self.b.add_edges_from(self.truth[np.array(kept)].tolist())
        self.rows = [nx.to_scipy_sparse_array(graph) for graph in (self.a, self.b)]


@pytest.fixture(scope="session")
def pair():
    return Pair(120)


@pytest.fixture
def program(tmp_path: Path) -> Callable[..., str]:
    def run(*words: object) -> str:
        command = [os.environ["FOVEA"], *map(str, words)]
        return subprocess.check_output(command, text=True, cwd=tmp_path)

    return run


@pytest.fixture
def script(tmp_path: Path) -> Callable[..., str]:
    """Runs Python code in new processes, and returns what it prints."""

    def run(code: str, ranks: int = 1) -> str:
        from fovea._runtime import LAUNCHER

        (tmp_path / "script.py").write_text(code)
        launcher = [str(LAUNCHER), "-n", str(ranks)] if ranks > 1 else []
        command = [*launcher, sys.executable, "script.py"]
        return subprocess.check_output(command, text=True, cwd=tmp_path, timeout=300)

    return run
