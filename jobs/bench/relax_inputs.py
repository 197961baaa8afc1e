"""Inputs of the benchmarks of `relax` that `fovea generate energy` does not make."""

from itertools import combinations, permutations
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[np.float64]
Term = tuple[int, int, float]
Penalised = tuple[list[Term], int]  # with the constant that the penalties leave out
SCRATCHES = 24
SCRATCH_WIDTH = 9
NOISE = 20


def read_pgm(path: Path) -> Pixels:
    content = path.read_bytes()
    width, height = (int(word) for word in content.split(maxsplit=3)[1:3])
    return np.frombuffer(content[-width * height :], np.uint8).reshape(height, width).astype(float)


def write_pgm(path: Path, pixels: Pixels) -> None:
    header = f"P5\n{pixels.shape[1]} {pixels.shape[0]}\n255\n".encode()
    path.write_bytes(header + np.clip(np.rint(pixels), 0, 255).astype(np.uint8).tobytes())


def enlarged(pixels: Pixels, side: int) -> Pixels:
    for _ in range(2):
        places = np.linspace(0, pixels.shape[1] - 1, side)
        pixels = np.array([np.interp(places, np.arange(len(row)), row) for row in pixels]).T
    return pixels


def scratches(side: int, random: np.random.Generator) -> Pixels:
    mask = np.zeros((side, side))
    for _ in range(SCRATCHES):
        start = random.uniform(0, side, 2)
        end = start + random.uniform(-side / 4, side / 4, 2)
        for y, x in np.clip(np.linspace(start, end, side), 0, side).astype(int):
            mask[y : y + SCRATCH_WIDTH, x : x + SCRATCH_WIDTH] = 255
    return mask


def write_images(photo: Path, side: int, folder: Path) -> None:
    """Writes mask.pgm (scratches), damaged.pgm and noisy.pgm from an enlarged photograph."""
    random = np.random.default_rng(1)
    clean = enlarged(read_pgm(photo), side)
    mask = scratches(side, random)
    write_pgm(folder / "mask.pgm", mask)
    write_pgm(folder / "damaged.pgm", np.maximum(clean, mask))
    write_pgm(folder / "noisy.pgm", clean + random.normal(0, NOISE, clean.shape))


def write_terms(path: Path, variable_type: str, terms: list[Term]) -> Path:
    path.write_text(f"# vartype={variable_type}\n" + "".join(f"{i} {j} {w}\n" for i, j, w in terms))
    return path


def write_sources(path: Path, cells: int) -> Path:
    """A bias of 2 on eight random cells."""
    nodes = np.random.default_rng(2).integers(1, cells + 1, 8)
    path.write_text("node,value\n" + "".join(f"{node},2\n" for node in nodes))
    return path


def dense_qubo(size: int) -> NDArray[np.int64]:
    """The upper triangle of x'Qx, for a symmetric Q of whole numbers from -100 to 100."""
    upper = np.triu(np.random.default_rng([2, size]).integers(-100, 101, (size, size)))
    return upper + np.triu(upper, 1)


def write_matrix(path: Path, matrix: NDArray[np.int64]) -> Path:
    with path.open("w") as file:
        file.write("# vartype=BINARY\n")
        for i, line in enumerate(matrix):
            file.writelines(f"{i} {j} {w}\n" for j, w in enumerate(line.tolist()) if w)
    return path


def independent_set(nodes: int, degree: int) -> list[Term]:
    """The heaviest set of nodes of which no two are joined, with a penalty on each edge."""
    random = np.random.default_rng(1)
    ends = random.integers(0, nodes, (nodes * degree // 2, 2)).tolist()
    edges = sorted({(min(pair), max(pair)) for pair in ends if pair[0] != pair[1]})
    weights: list[Term] = [(i, i, -int(random.integers(1, 100))) for i in range(nodes)]
    return weights + [(i, j, 200) for i, j in edges]


def penalty(weights: dict[int, int], target: int, strength: int) -> list[Term]:
    """The terms of strength * (w'x - target)^2, without its constant."""
    linear: list[Term] = [(i, i, strength * w * (w - 2 * target)) for i, w in weights.items()]
    pairs = combinations(weights.items(), 2)
    return linear + [(i, j, 2 * strength * v * w) for (i, v), (j, w) in pairs]


def travelling_salesman(cities: int) -> Penalised:
    """Variable step * cities + city says where the tour is; the objective is its length."""
    points = np.random.default_rng(1).uniform(0, 1000, (cities, 2))
    strength = 1500
    terms: list[Term] = []
    for k in range(cities):
        terms += penalty(dict.fromkeys(range(k * cities, (k + 1) * cities), 1), 1, strength)
        terms += penalty(dict.fromkeys(range(k, cities * cities, cities), 1), 1, strength)
        for city, other in permutations(range(cities), 2):
            distance = round(float(np.linalg.norm(points[city] - points[other])))
            terms.append((k * cities + city, (k + 1) % cities * cities + other, distance))
    return terms, 2 * cities * strength


def knapsack(items: int) -> Penalised:
    """Half of the total weight fits, with seven slack bits; the objective is minus the value."""
    weights, values = np.random.default_rng(1).integers(1, 101, (2, items)).tolist()
    capacity, strength = sum(weights) // 2, 101
    terms = penalty(dict(enumerate(weights + [2**bit for bit in range(7)])), capacity, strength)
    return terms + [(i, i, -value) for i, value in enumerate(values)], strength * capacity**2


def densest_tenth(nodes: int) -> Penalised:
    """The objective is minus the weight among the chosen nodes of a complete graph."""
    weights = np.random.default_rng(1).integers(0, 101, (nodes, nodes)).tolist()
    count = nodes // 10
    terms = penalty(dict.fromkeys(range(nodes), 1), count, 100 * count)
    terms += [(i, j, -weights[i][j]) for i, j in combinations(range(nodes), 2)]
    return terms, 100 * count**3


def colouring(nodes: int, colours: int, degree: int) -> Penalised:
    """A graph with a planted colouring; the objective counts conflicts."""
    random = np.random.default_rng(1)
    planted = random.integers(0, colours, nodes)
    allowed = [(i, j) for i, j in combinations(range(nodes), 2) if planted[i] != planted[j]]
    terms: list[Term] = []
    for i, j in random.permutation(allowed)[: nodes * degree // 2].tolist():
        terms += [(i * colours + k, j * colours + k, 1) for k in range(colours)]
    for i in range(nodes):
        terms += penalty(dict.fromkeys(range(i * colours, (i + 1) * colours), 1), 1, 4)
    return terms, 4 * nodes
