"""The families of pairs that jobs/bench-confidence.sh runs, and how each draw is made."""

import itertools
import math
import random
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from program import read_rows

Edge = tuple[object, ...]


@dataclass(frozen=True)
class Draw:
    """Where one pair goes, and what it may be made with."""

    folder: Path
    number: int
    fovea: Path
    data: Path

    def generate(self, options: str, seed: int, folder: Path) -> None:
        words = options.format(data=self.data, pair=self.folder).split()
        command = [self.fovea, "generate", "pair", *words, "--seed", seed, "--quiet", "-o", folder]
        subprocess.run(list(map(str, command)), check=True)

    def write(self, name: str, rows: Iterable[Edge], separator: str = " ") -> None:
        (self.folder / name).write_text(
            "".join(f"{separator.join(map(str, row))}\n" for row in rows)
        )

    def pair_by_name(self, shared: set[object], seeds: Iterable[str] = ()) -> None:
        for name, nodes in ("seeds.csv", seeds), ("truth.csv", shared - set(seeds)):
            self.write(name, [("a", "b"), *((node, node) for node in nodes)], ",")

    def write_named_pair(self, a: list[Edge], b: list[Edge]) -> None:
        self.write("a.edges", a)
        self.write("b.edges", b)
        first, second = ({node for edge in edges for node in edge[:2]} for edges in (a, b))
        self.pair_by_name(first & second)


Maker = Callable[[Draw], None]


@dataclass(frozen=True)
class Family:
    """`make` writes the graphs a and b, and truth.csv, which has no rows for an unrelated pair."""

    name: str
    make: Maker
    options: str = ""
    draws: int = 2
    judges_all_rows: bool = False  # where many have no partner, and not only those of the truth


def generated(options: str) -> Maker:
    return lambda draw: draw.generate(options, draw.number, draw.folder)


def copies_of(parent: Callable[[random.Random], Iterable[Edge]], options: str) -> Maker:
    def make(draw: Draw) -> None:
        draw.write("parent.edges", parent(random.Random(draw.number)))
        draw.generate(f"--from {{pair}}/parent.edges {options}", draw.number, draw.folder)

    return make


def unrelated(maker: Maker) -> Maker:
    def make(draw: Draw) -> None:
        other = Draw(draw.folder / "other", draw.number + 1000, draw.fovea, draw.data)
        other.folder.mkdir(exist_ok=True)
        maker(other)
        maker(draw)
        (other.folder / "b.edges").replace(draw.folder / "b.edges")
        draw.write("truth.csv", [("a", "b")], ",")

    return make


def stored(folder: str) -> Maker:
    def make(draw: Draw) -> None:
        for path in (draw.data / folder).iterdir():
            (draw.folder / path.name).symlink_to(path.resolve())

    return make


def worms(*seeds: str) -> Maker:
    def make(draw: Draw) -> None:
        names: list[set[object]] = []
        numbers = list(itertools.combinations(range(1, 9), 2))[(draw.number - 1) % 28]
        for side, number in zip("ab", numbers, strict=True):
            path = draw.data / f"worms/worm{number}.csv"
            (draw.folder / f"{side}.csv").symlink_to(path.resolve())
            names.append({arc[end] for arc in read_rows(path) for end in ("source", "target")})
        draw.pair_by_name(names[0] & names[1], seeds)

    return make


def mice(draw: Draw) -> None:
    a, b = (path.read_text().splitlines() for path in sorted((draw.data / "mice").iterdir()))
    draw.write_named_pair([tuple(line.split()) for line in a], [tuple(line.split()) for line in b])


def leftmost_points(draw: Draw) -> None:
    rng = random.Random(draw.number)
    points = sorted((rng.random(), rng.random()) for _ in range(20))

    def distances(count: int) -> list[Edge]:
        pairs = itertools.combinations(range(count), 2)
        return [(i, j, math.dist(points[i], points[j])) for i, j in pairs]

    draw.write_named_pair(distances(10), distances(20))


def ring(rng: random.Random) -> Iterable[Edge]:
    for node, step in itertools.product(range(1000), range(1, 6)):
        far = rng.randrange(1000) if rng.random() < 0.05 else (node + step) % 1000
        if far != node:
            yield node, far


def forest(rng: random.Random) -> Iterable[Edge]:
    first = 0
    while first < 3000:
        size = rng.randint(5, 30)
        yield from ((first + child, first + rng.randrange(child)) for child in range(1, size))
        first += size


def linked_cliques(rng: random.Random) -> Iterable[Edge]:
    cliques, size = 100, 10
    for first in range(0, cliques * size, size):
        yield from itertools.combinations(range(first, first + size), 2)
        yield first + rng.randrange(size), (first + size + rng.randrange(size)) % (cliques * size)


def two_halves(rng: random.Random) -> Iterable[Edge]:
    """A graph with hubs and its mirror image, joined."""
    half = 1000
    ends = [0]
    for node in range(1, half):
        for other in {rng.choice(ends) for _ in range(4)}:
            ends += [node, other]
            cross = half if rng.random() < 0.2 else 0
            yield from ((node, other + cross), (node + half, other + half - cross))


def shared_leaves(leaves: int, skew: int) -> Callable[[random.Random], Iterable[Edge]]:
    shares = [rank**-skew for rank in range(1, 51)]
    return lambda rng: (
        (f"leaf{leaf}", hub)
        for leaf in range(leaves)
        for hub in set(rng.choices(range(50), shares, k=3))
    )


MODELS = {
    "er": "--nodes 2000",
    "power-law": "--nodes 2000",
    "small-world": "--nodes 2000",
    "mesh": "--nodes 1600",
    "connectome": "--nodes 500 --degree 40",
    "regular": "--nodes 1000",
    "grid": "--nodes 900",
    "tree": "--nodes 1000",
    "path": "--nodes 1000",
    "star": "--nodes 1000",
    "hub": "--nodes 1000 --degree 5",
    "clique": "--nodes 60",
    "components": "--nodes 1000 --degree 3",
}
DRAWS = {"grid": 8, "tree": 4}
# These models have one graph of each size, so two draws are copies of it.
FIXED = ("grid", "path", "star", "clique")
SEEDS = "--seeds {pair}/seeds.csv"


def model(name: str, percent: int) -> Family:
    maker = generated(f"--model {name} {MODELS[name]} --noise {percent / 100}")
    direction = "--directed" if name == "connectome" else ""
    return Family(f"{name}, {percent}%", maker, direction, DRAWS.get(name, 2))


def real(name: str, noise: str, label: str, draws: int = 1) -> Family:
    maker = generated(f"--from {{data}}/graphs/{name}.edges {noise}")
    return Family(f"{name}, {label}", maker, draws=draws, judges_all_rows="node-noise" in noise)


SECTIONS = {
    "models": [model(name, percent) for name in MODELS for percent in (2, 10, 25)],
    "shapes": [
        Family("forest, 5%", copies_of(forest, "--noise 0.05"), draws=4),
        Family("linked cliques, 5%", copies_of(linked_cliques, "--noise 0.05")),
        Family("ring, 10%", copies_of(ring, "--noise 0.1")),
        Family("two halves, 10%", copies_of(two_halves, "--noise 0.1"), draws=32),
        Family("power-law of degree 3, 20%", generated("--degree 3 --noise 0.2"), draws=1),
        Family("10 of 20 points", leftmost_points, draws=5),
    ],
    "real": [
        real("netscience", "--noise 0.1", "10%", 4),
        real("netscience", "--noise 0.2", "20%", 4),
        real("euroroad", "--noise 0.1", "10%", 2),
        real("power", "--noise 0.15", "15%"),
        real("arenas", "--one-sided --noise 0.6", "60% of one", 20),
        real("facebook", "--noise 0.2 --node-noise 0.3", "20% and 30% of nodes"),
        *(Family(name, stored(f"pairs/{name}"), draws=1) for name in ("yeast25", "voles80")),
        *(
            Family(name, stored(f"pairs/{name}"), "--directed", 1)
            for name in ("celegans-herm", "celegans-male", "maggot")
        ),
        Family("mice", mice, draws=1),
    ],
    "two-source": [
        Family(name, stored(f"two-source/{name}"), SEEDS, 1)
        for name in ("foursquare-twitter", "phone-email")
    ],
    "worms": [
        Family("worms", worms(), "--directed", 28),
        Family(
            "worms, 4 seeds",
            worms("AVAL", "AVAR", "RIAL", "RIAR"),
            f"--directed {SEEDS}",
            28,
        ),
    ],
    "unrelated": [
        *(
            Family(f"unrelated {name}", unrelated(model(name, 10).make), model(name, 10).options, 1)
            for name in MODELS
            if name not in FIXED
        ),
        Family("unrelated rings", unrelated(copies_of(ring, "--noise 0")), draws=4),
        Family("unrelated forests", unrelated(copies_of(forest, "--noise 0")), draws=1),
    ],
    "leaves": [
        Family(
            f"50 {kind} hubs, {leaves} leaves",
            copies_of(shared_leaves(leaves, skew), "--noise 0.03"),
            draws=1,
        )
        for skew, kind in enumerate(["like", "unlike"])
        for leaves in (2000, 20000)
    ],
}
