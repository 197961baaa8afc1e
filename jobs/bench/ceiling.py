"""The accuracy that symmetric nodes allow on a pair of graphs, however good the matcher is."""

from pathlib import Path

import numpy as np
import numpy.typing as npt
from scipy import sparse

Whole = npt.NDArray[np.int64]
Hashes = npt.NDArray[np.uint64]


def read_graph(path: Path) -> tuple[Whole, sparse.csr_matrix]:
    """Sorted names and the weight matrix. Only the weighted pairs of the benchmark are directed."""
    rows = np.loadtxt(path, dtype=np.int64, comments=("#", "%"), ndmin=2)
    names, ends = np.unique(rows[:, :2].ravel(), return_inverse=True)
    weighted = rows.shape[1] > 2
    weights = rows[:, 2] if weighted else np.ones(len(rows), dtype=np.int64)
    matrix = sparse.csr_matrix((weights, (ends[0::2], ends[1::2])), shape=(len(names),) * 2)
    return names, matrix if weighted else matrix + matrix.T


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


def ceiling(folder: Path) -> float:
    """No guess among k like nodes, in either graph, is right more than once in k times."""
    truth = np.loadtxt(folder / "truth.csv", dtype=np.int64, delimiter=",", skiprows=1, ndmin=2)
    sizes = []
    for column, side in enumerate("ab"):
        names, matrix = read_graph(folder / f"{side}.edges")
        sizes.append(class_sizes(matrix)[np.searchsorted(names, truth[:, column])])
    return float(np.mean(1 / np.maximum(*sizes)))
