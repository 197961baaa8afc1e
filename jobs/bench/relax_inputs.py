"""Inputs of the benchmarks of `relax` that `fovea generate energy` does not make."""

from itertools import combinations
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[np.float64]
Term = tuple[int, int, float]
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


def independent_set(nodes: int, degree: int) -> list[Term]:
    """The heaviest set of nodes of which no two are joined, with a penalty on each edge."""
    random = np.random.default_rng(1)
    ends = random.integers(0, nodes, (nodes * degree // 2, 2)).tolist()
    edges = sorted({(min(pair), max(pair)) for pair in ends if pair[0] != pair[1]})
    weights: list[Term] = [(i, i, -int(random.integers(1, 100))) for i in range(nodes)]
    return weights + [(i, j, 200) for i, j in edges]


def travelling_salesman(cities: int) -> list[Term]:
    """Variable city * cities + step says where the tour is; penalties keep it a permutation."""
    points = np.random.default_rng(1).uniform(0, 100, (cities, 2))
    penalty = 200
    terms: list[Term] = [(i, i, -penalty) for i in range(cities * cities)]
    for i, j in combinations(range(cities * cities), 2):
        (city, step), (other, other_step) = divmod(i, cities), divmod(j, cities)
        if city == other or step == other_step:
            terms.append((i, j, penalty))
        elif (step - other_step) % cities in (1, cities - 1):
            terms.append((i, j, round(float(np.linalg.norm(points[city] - points[other])))))
    return terms
