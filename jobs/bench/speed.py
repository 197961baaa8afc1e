"""Runs the rows of speed_rows.py, and prints their tables or puts them into the page."""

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
from speed_rows import EVERY_WAY, TABLES, Row

SCALES = (1, 10, 100)
TIME_BOUND = 15
MEMORY_BOUND = 12
WAY_NAMES = {"program": "", "mpirun": ", 2 ranks", "library": ", library"}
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


def growth(values: list[float], bound: float) -> str:
    """The larger of the two tenfold steps, in bold if it passes the bound."""
    ratio = max(after / before for before, after in pairwise(values))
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
        if way == "library":
            files = [word for word in words if Path(word).is_absolute()]
            command = [str(self.args.library), words[0], *files]
        else:
            start = launcher(2 if way == "mpirun" else 1)
            output = ["--quiet", "-o", str(self.scratch / "result")]
            command = [*start, str(self.fovea.program), *words, *output]
        return measure(command, self.scratch, self.args.patience)

    def line(self, row: Row, way: str) -> str:
        costs = [self.cost(row, way, scale * row.size) for scale in SCALES]
        cells = [row.name + WAY_NAMES[way], f"{row.size:,} {row.unit}"]
        cells += [f"{c.seconds:.2f} / {c.megabytes:.0f}" if c else "failed" for c in costs]
        done = [cost for cost in costs if cost]
        if len(done) < len(costs):
            cells += ["", ""]
        else:
            cells.append(growth([cost.seconds for cost in done], TIME_BOUND))
            cells.append(growth([cost.megabytes for cost in done], MEMORY_BOUND))
        return "| " + " | ".join(cells) + " |"

    def ways_of(self, row: Row) -> list[str]:
        """Only some rows have a counterpart in library.cpp."""
        return [way for way in self.args.ways or row.ways if way != "library" or way in row.ways]


def name_of(line: str) -> str:
    return line.split(" | ")[0].removeprefix("| ")


def write_table(page: Path, heading: str, lines: list[str]) -> None:
    """Replaces these rows in the first table under the heading, and keeps the others."""
    text = page.read_text()
    table = re.search(rf"\n## {re.escape(heading)}\n(?:(?!## |\|).*\n)*((?:\|.*\n)+)", text)
    if not table:
        sys.exit(f"{page} has no table under '## {heading}'")
    known = {name_of(line): line for line in table[1].splitlines() + lines}
    names = (row.name + WAY_NAMES[way] for row in TABLES[heading] for way in EVERY_WAY)
    merged = "\n".join(HEADER + [known[name] for name in names if name in known])
    page.write_text(f"{text[: table.start(1)]}{merged}\n{text[table.end(1) :]}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench-speed.sh")
    parser.add_argument("shared", nargs="?")
    parser.add_argument("--library", type=Path, required=True)
    parser.add_argument("--page", type=Path, required=True)
    parser.add_argument("--only", type=re.compile, default="")
    parser.add_argument("--ways", nargs="+", choices=EVERY_WAY)
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--patience", default="120")
    fovea, args = parse(parser)
    bench = Bench(fovea, args)
    failures = 0
    for heading, rows in TABLES.items():
        chosen = [row for row in rows if args.only.search(f"{heading}: {row.name}")]
        if chosen:
            print(f"\n### {heading}\n", *HEADER, sep="\n")
        for row in chosen:
            for way in bench.ways_of(row):
                line = bench.line(row, way)
                print(line, flush=True)
                failures += "failed" in line
                if args.write:
                    write_table(args.page, heading, [line])
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
