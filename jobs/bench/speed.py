"""Runs the rows of speed_rows.py, and prints their tables and a summary."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from program import Fovea, launcher, parse
from speed_inputs import Inputs, dimensions
from speed_rows import BOTH_WAYS, TABLES, Row

SCALES = (1, 10, 100)
BOUNDS = {"seconds": 15, "megabytes": 12}
WAY_NAMES = {"program": "", "mpirun": ", 2 ranks", "library": ", library", "python": ", Python"}
HEADER = [
    "| run | 1x is | 1x: s / MB | 10x: s / MB | 100x: s / MB | time | memory |",
    "|---|--:|--:|--:|--:|--:|--:|",
]


@dataclass
class Cost:
    seconds: float
    megabytes: float


def measure(command: list[str], scratch: Path, patience: str) -> Cost | None:
    """Wall-clock time and the peak of the largest process; nothing if the command fails."""
    with (scratch / "stdout").open("w") as stdout:
        start = time.perf_counter()
        child = subprocess.Popen(
            ["timeout", patience, *command], stdin=subprocess.DEVNULL, stdout=stdout
        )
        _, status, usage = os.wait4(child.pid, 0)
    cost = Cost(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)
    return cost if status == 0 else None


@dataclass
class Result:
    name: str
    row: Row
    costs: list[Cost]  # one for each scale, or fewer if a run failed

    def growth(self, measure: str) -> float:
        """The larger of the two tenfold steps."""
        values: list[float] = [getattr(cost, measure) for cost in self.costs]
        return max(after / before for before, after in pairwise(values))

    def line(self) -> str:
        cells = [self.name, f"{self.row.size:,} {self.row.unit}"]
        cells += [f"{cost.seconds:.2f} / {cost.megabytes:.0f}" for cost in self.costs]
        if len(self.costs) < len(SCALES):
            cells.append("failed")
        else:
            cells += [marked(self.growth(measure), bound) for measure, bound in BOUNDS.items()]
        return "| " + " | ".join(cells) + " |"


def marked(ratio: float, bound: float) -> str:
    return f"**{ratio:.1f}x**" if ratio > bound else f"{ratio:.1f}x"


class Bench:
    def __init__(self, fovea: Fovea, args: argparse.Namespace) -> None:
        self.fovea = fovea
        self.args = args
        self.inputs = Inputs(fovea)
        self.scratch = fovea.work / "scratch"

    def expand(self, word: str, size: int) -> list[str]:
        word = word.format(scratch=self.scratch, **dimensions(size))
        if not word.startswith("@"):
            return [word]
        kind, pattern = word[1:].split("/")
        return sorted(map(str, self.inputs.folder(kind, size).glob(pattern)))

    def cost(self, row: Row, way: str, size: int) -> Cost | None:
        words = [part for word in row.command.split() for part in self.expand(word, size)]
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir()
        files = [word for word in words if Path(word).is_absolute()]
        if way == "library":
            command = [str(self.args.library), words[0], *files]
        elif way == "python":
            command = [sys.executable, "-B", "-c", f"import sys, fovea; {row.python}", *files]
        else:
            start = launcher(2 if way == "mpirun" else 1)
            output = ["--quiet", "-o", str(self.scratch / "result")]
            command = [*start, str(self.fovea.program), *words, *output]
        return measure(command, self.scratch, self.args.patience)

    def result(self, row: Row, way: str) -> Result:
        costs = (self.cost(row, way, scale * row.size) for scale in SCALES)
        return Result(row.name + WAY_NAMES[way], row, [cost for cost in costs if cost])

    def ways_of(self, row: Row) -> list[str]:
        """Only some rows have a counterpart in library.cpp or in Python."""
        return [way for way in self.args.ways or row.ways if way in (*BOTH_WAYS, *row.ways)]


def print_summary(results: dict[str, list[Result]]) -> None:
    print("\n| group | runs | steepest time | steepest memory |\n|---|--:|---|---|")
    for heading, group in results.items():
        cells = [heading, str(len(group))]
        for measure, bound in BOUNDS.items():
            ratio, name = max((one.growth(measure), one.name) for one in group)
            cells.append(f"{marked(ratio, bound)}, {name}")
        print("|", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench-speed.sh")
    parser.add_argument("shared", nargs="?")
    parser.add_argument("--library", type=Path, required=True)
    parser.add_argument("--only", type=re.compile, default="")
    parser.add_argument("--ways", nargs="+", choices=WAY_NAMES)
    parser.add_argument("--patience", default="120")
    fovea, args = parse(parser)
    bench = Bench(fovea, args)
    failures = 0
    results: dict[str, list[Result]] = {}
    for heading, rows in TABLES.items():
        chosen = [row for row in rows if args.only.search(f"{heading}: {row.name}")]
        if chosen:
            print(f"\n### {heading}\n", *HEADER, sep="\n")
        for row in chosen:
            for way in bench.ways_of(row):
                result = bench.result(row, way)
                print(result.line(), flush=True)
                if len(result.costs) < len(SCALES):
                    failures += 1
                else:
                    results.setdefault(heading, []).append(result)
    print_summary(results)
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
