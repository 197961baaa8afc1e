"""Runs fovea for the benchmarks of `relax` and prints their tables."""

import argparse
import csv
import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Report = dict[str, Any]


def launcher(ranks: int) -> list[str]:
    """The words that start a program as the shell scripts do; none for one rank."""
    if ranks == 1:
        return []
    script = 'source "$1" && set_launcher "$2" && exec "${launcher[@]}" "${@:3}"'
    return ["bash", "-c", script, "bash", str(Path(__file__).parents[1] / "common.sh"), str(ranks)]


@dataclass
class Fovea:
    program: Path
    work: Path

    def run(self, *words: object, ranks: int = 1) -> None:
        command = [*launcher(ranks), self.program, *words, "--quiet"]
        subprocess.run(list(map(str, command)), check=True, stdin=subprocess.DEVNULL)

    def solve(self, *words: object, ranks: int = 1, output: str = "state.csv") -> Report:
        """The run's report, with the whole process's seconds under "whole"."""
        path = self.work / "report.json"
        start = time.perf_counter()
        self.run(*words, "-o", self.work / output, "--report", path, ranks=ranks)
        report: Report = json.loads(path.read_text())
        return report | {"whole": time.perf_counter() - start}

    def energy(self, name: str, options: str) -> Path:
        """A generated problem, which is made on first use and kept."""
        path = self.work / name
        if not path.exists():
            self.run("generate", "energy", *options.split(), "-o", path)
        return path

    def front(self, side: int) -> list[object]:
        """A ferromagnetic Hopfield grid, in which a front spreads from one biased neuron."""
        lattice = f"--as hopfield --size {side}x{side} --open --couplings unit --scale 0.4"
        bias = self.work / f"front-{side}.csv"
        bias.write_text(f"node,value\n{side * (side + 1) // 2},1\n")
        return [self.energy(f"front-{side}.mtx", lattice), "--as", "hopfield", "--bias", bias]


def parse(parser: argparse.ArgumentParser) -> tuple[Fovea, argparse.Namespace]:
    parser.add_argument("--fovea", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    return Fovea(args.fovea, args.work), args


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*names: str) -> None:
    print()
    row(*names)
    print("|---|" + "--:|" * (len(names) - 1))
