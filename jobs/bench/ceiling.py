"""The accuracy that symmetric nodes allow on a pair of graphs, however good the matcher is."""

from array import array
from functools import cache
from pathlib import Path
from typing import TypeAlias

import numpy as np
import numpy.typing as npt
from scipy import sparse

Whole: TypeAlias = npt.NDArray[np.int64]
Hashes: TypeAlias = npt.NDArray[np.uint64]


def read_graph(path: Path) -> tuple[dict[str, int], sparse.csr_matrix]:
    """Each name's row, and the weight matrix. In the benchmark, weighted means directed."""
    index: dict[str, int] = {}
    numbers = array("q")
    with path.open() as lines:
        for line in lines:
            if not line.startswith(("#", "%")):
                source, target, *weight = line.split()
                numbers.append(index.setdefault(source, len(index)))
                numbers.append(index.setdefault(target, len(index)))
                numbers.append(int(weight[0]) if weight else 1)
    rows, columns, weights = np.reshape(numbers, (-1, 3)).T
    matrix = sparse.csr_matrix((weights, (rows, columns)), shape=(len(index),) * 2)
    return index, matrix if weight else matrix + matrix.T


def scrambled(values: Hashes) -> Hashes:
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        values = (values ^ values >> np.uint64(29)) * np.uint64(factor)
    return values ^ values >> np.uint64(32)


def class_sizes(matrix: sparse.csr_matrix) -> Whole:
    """For each node, how many nodes colour refinement cannot tell from it."""
    keyed = sparse.csr_matrix(
        (scrambled(matrix.data.astype(np.uint64)) | np.uint64(1), matrix.indices, matrix.indptr),
        shape=matrix.shape,
    )
    colours = scrambled(matrix.diagonal().astype(np.uint64) + np.uint64(1))
    classes = 0
    while True:
        colours = scrambled(scrambled(colours + keyed @ colours) + keyed.T @ colours)
        _, which, sizes = np.unique(colours, return_inverse=True, return_counts=True)
        if len(sizes) == classes:
            return np.asarray(sizes[which], dtype=np.int64)
        classes = len(sizes)


@cache
def ceiling(folder: Path) -> float:
    """No guess among k like nodes, in either graph, is right more than once in k times."""
    truth = [line.split(",") for line in (folder / "truth.csv").read_text().split()[1:]]
    sizes = []
    for column, side in enumerate("ab"):
        index, matrix = read_graph(folder / f"{side}.edges")
        sizes.append(class_sizes(matrix)[[index[pair[column]] for pair in truth]])
    return float(np.mean(1 / np.maximum(*sizes)))
