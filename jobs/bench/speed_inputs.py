"""The inputs of the speed table. Each is a folder, made on first use and kept.

Files are written as streams, since a child's peak memory counts that of this process.
"""

import json
import math
import random
import shutil
from collections.abc import Iterable, Iterator
from itertools import chain, combinations
from pathlib import Path

from program import Fovea

SEED = 20
MOST_COLUMNS = 1000
LESSON = "--teacher {folder}/m.json -o {folder}/s.csv"
GENERATED = {
    "pair": "pair --nodes {n} --known {few} -o {folder}",
    "weighted": "pair --nodes {n} --weighted --weight-noise 0.2 -o {folder}",
    "typed": "pair --nodes {n} --directed --noise 0.35 --types 50 --vectors 32 --known {tenth}"
    " -o {folder}",
    "torus": "energy --size {side}x{side} -o {folder}/cut.txt",
    "random": "energy --model random --size {n} -o {folder}/cut.txt",
    "qubo": "energy --as qubo --model random --couplings gaussian --size {n} -o {folder}/x.qubo",
    "ising": "energy --as ising --size {edge}x{edge}x{edge} -o {folder}/spins.coo",
    "hopfield": "energy --as hopfield --size {side}x{side} --scale 0.2 --couplings gaussian"
    " -o {folder}/T.mtx --bias {folder}/h.csv",
    "rows": "series --steps {n} --noise 0.1 {lesson}",
    "trials": "series --steps 20 --trials {n} --noise 0.1 {lesson}",
    "outputs": "series --steps 500 --outputs {n} --noise 0.1 {lesson}",
    "dense": "series --steps 200 --neurons {side} --noise 0.1 {lesson}",
    "sparse": "series --steps 50 --neurons {n} --fan-in 8 --reach 50 --noise 0.1 {lesson}",
}
SHAPES = ("star", "wheel", "clique", "path", "regular", "triangles")


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w") as file:
        file.writelines(line + "\n" for line in lines)


def shape_edges(shape: str, size: int) -> Iterator[tuple[int, int]]:
    """About `size` edges, or that many triangles, or spokes of a wheel."""
    if shape in ("star", "wheel"):
        yield from ((0, i) for i in range(1, size + 1))
    if shape in ("path", "wheel"):
        yield from ((i, i + 1) for i in range(1 if shape == "wheel" else 0, size))
    if shape == "clique":
        yield from combinations(range(math.isqrt(2 * size)), 2)
    if shape == "regular":
        nodes = size // 3
        strides = random.Random(SEED).sample(range(1, nodes // 2), 3)
        yield from ((i, (i + stride) % nodes) for i in range(nodes) for stride in strides)
    if shape == "triangles":
        for first in range(0, 3 * size, 3):
            yield from combinations(range(first, first + 3), 2)


def write_shape(folder: Path, shape: str, size: int) -> None:
    write_lines(folder / "g.edges", (f"{i} {j}" for i, j in shape_edges(shape, size)))
    last = max(max(edge) for edge in shape_edges(shape, size))
    write_lines(folder / "same.csv", chain(["a,b"], (f"{i},{i}" for i in range(last + 1))))
    write_lines(folder / "h.csv", ["node,value", "1,1"])


def write_knowledge(folder: Path) -> None:
    """A prior with one false rival for each true pair, and a noisy number for each node."""
    noise = random.Random(SEED)
    with (
        (folder / "truth.csv").open() as truth,
        (folder / "prior.csv").open("w") as prior,
        (folder / "a.csv").open("w") as first,
        (folder / "b.csv").open("w") as second,
    ):
        next(truth)
        prior.write("a,b,score\n")
        for table in (first, second):
            table.write("node,x\n")
        rival = ""
        for a, b in (line.strip().split(",") for line in truth):
            prior.writelines(f"{a},{name},{noise.random():.3f}\n" for name in (b, rival) if name)
            rival, x = b, noise.random()
            first.write(f"{a},{x:.3f}\n")
            second.write(f"{b},{noise.gauss(x, 0.1):.3f}\n")


def write_qap(folder: Path, entries: int) -> None:
    size, numbers = math.isqrt(entries), random.Random(SEED)
    rows = (" ".join(map(str, numbers.choices(range(100), k=size))) for _ in range(2 * size))
    write_lines(folder / "q.dat", [str(size), *rows])


def write_images(folder: Path, pixels: int) -> None:
    """Noisy chequers, and a mask of bars that hides a twentieth of them."""
    side, noise = math.isqrt(pixels), random.Random(SEED)
    with (folder / "noisy.pgm").open("wb") as noisy, (folder / "mask.pgm").open("wb") as mask:
        for image in (noisy, mask):
            image.write(f"P5 {side} {side} 255\n".encode())
        for y in range(side):
            shades = (60 + (x // 37 + y // 29) % 2 * 90 for x in range(side))
            noisy.write(bytes(shade + noise.randrange(50) for shade in shades))
            mask.write(bytes([255 if 40 <= y % 100 < 45 else 0]) * side)


class Inputs:
    def __init__(self, fovea: Fovea) -> None:
        self.fovea = fovea

    def folder(self, kind: str, size: int) -> Path:
        folder = self.fovea.work / f"{kind}-{size}"
        if not folder.exists():
            draft = self.fovea.work / f"draft-{kind}"
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            self.fill(draft, kind, size)
            draft.rename(folder)
        return folder

    def fill(self, folder: Path, kind: str, size: int) -> None:
        if kind in GENERATED:
            words = GENERATED[kind].replace("{lesson}", LESSON)
            values = dimensions(size) | {"folder": folder}
            self.fovea.run("generate", *(w.format(**values) for w in words.split()), "--seed", SEED)
        if kind == "pair":
            write_knowledge(folder)
        elif kind in SHAPES:
            write_shape(folder, kind, size)
        elif kind == "qap":
            write_qap(folder, size)
        elif kind == "image":
            write_images(folder, size)
        elif kind == "reports":
            self.write_reports(folder, size)

    def write_reports(self, folder: Path, count: int) -> None:
        """The report of one match, as if from 1 to `count` ranks."""
        pair = self.folder("pair", 2000)
        report = self.fovea.solve("match", pair / "a.edges", pair / "b.edges")
        for ranks in range(1, count + 1):
            per_rank = {name: values * ranks for name, values in report["per_rank"].items()}
            text = json.dumps(report | {"ranks": ranks, "per_rank": per_rank})
            (folder / f"run-{ranks}.json").write_text(text)


def dimensions(size: int) -> dict[str, object]:
    """What may stand in braces in a command of this size."""
    return {
        "n": size,
        "few": size // 100,
        "tenth": size // 10,
        "side": math.isqrt(size),
        "edge": round(size ** (1 / 3)),
        "names": ",".join(f"y{k + 1}" for k in range(min(size, MOST_COLUMNS))),
    }
