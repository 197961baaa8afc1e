"""The measurements of docs/figures/learn.md. Run it through jobs/bench-learn.sh."""

import argparse
import json
import math
import re
import statistics
import subprocess
from pathlib import Path

from program import Fovea, Report, heading, parse, row

# Name, options of the generator, and how often to repeat.
SPEED_CASES = [
    ("16-1000-1", "--neurons 16 --steps 1000", 200),
    ("256-500-32", "--neurons 256 --steps 500 --trials 32", 4),
    ("1024-200-1", "--neurons 1024 --steps 200", 5),
    ("1024-200-32", "--neurons 1024 --steps 200 --trials 32", 2),
    ("sparse", "--neurons 100000 --fan-in 32 --steps 100", 3),
]
MODEL = "model.json"
LOCAL_NET = "--neurons 100000 --fan-in 32 --reach 100 --steps 100"
SEEDS = range(31, 36)
# Folder, warm-up, tests, unit and its size.
SERIES = [
    ("silverbox", 50, ["test-multisine", "test-arrow", "test-arrow-inside"], "mV", 1e-3),
    ("tanks", 50, ["test"], "V", 1.0),
    ("emps", 20, ["test"], "mm", 1e-3),
]


def print_row(*cells: object) -> None:
    row(*(f"{cell:.3g}" if isinstance(cell, float) else cell for cell in cells))


def read_json(path: Path) -> Report:
    result: Report = json.loads(path.read_text())
    return result


class Bench:
    def __init__(self, fovea: Fovea, arguments: argparse.Namespace) -> None:
        self.fovea = fovea
        self.arguments = arguments
        self.work = fovea.work

    def wants(self, name: str) -> bool:
        return re.search(self.arguments.only, name) is not None

    def lesson(self, name: str, options: str) -> tuple[Path, Path]:
        """A teacher and its noisy series."""
        model, series = self.work / f"{name}.json", self.work / f"{name}.csv"
        if not model.exists():
            words = [*options.split(), "--noise", 0.1, "--teacher", model, "-o", series]
            self.fovea.run("generate", "series", *words)
        return model, series

    def gradient(self, name: str, options: str, extra: str, ranks: int = 1) -> Report:
        """The report, with the gradient under "result"."""
        trial = ["--trial", "trial"] if "--trials" in options else []
        words = [*self.lesson(name, options), *trial, *extra.split()]
        report = self.fovea.solve("gradient", *words, ranks=ranks, output="g.json")
        return report | {"result": read_json(self.work / "g.json")}

    def peer_path(self, name: str, peer: str) -> Path:
        return self.work / f"{name}-{peer}.json"

    def peers(self) -> None:
        """Keeps the peers' results for the section "speed"."""
        script = Path(__file__).with_name("learn_peers.py")
        for name, options, _ in SPEED_CASES:
            for peer in ("scan", "diffrax") if self.wants(name) else ():
                words = [self.arguments.peer_python, script, peer, *self.lesson(name, options)]
                text = subprocess.check_output(["taskset", "-c", "0", *words], text=True)
                self.peer_path(name, peer).write_text(text)

    def speed(self) -> None:
        heading("N-L-batch", "fovea, s", "JAX scan", "ratio", "diffrax", "ratio", "differ by")
        ratios: dict[str, list[float]] = {"scan": [], "diffrax": []}
        for name, options, repeats in filter(lambda case: self.wants(case[0]), SPEED_CASES):
            ours = self.gradient(name, options, f"--repeat {repeats}")
            norm = math.hypot(*ours["result"]["weights"])
            cells, difference = [], 0.0
            for peer in filter(lambda peer: self.peer_path(name, peer).exists(), ratios):
                theirs = read_json(self.peer_path(name, peer))
                ratios[peer].append(theirs["seconds"] / ours["gradient_seconds"])
                cells += [theirs["seconds"], ratios[peer][-1]]
                errors = (theirs["loss"] / ours["loss"] - 1, theirs["norm"] / norm - 1)
                difference = max(difference, *map(abs, errors))
            print_row(name, ours["gradient_seconds"], *cells, f"{difference:.0e}" if cells else "")
        if all(ratios.values()):
            scan, diffrax = map(statistics.geometric_mean, ratios.values())
            print_row("geometric mean", "", "", scan, "", diffrax, "")

    def ranks(self) -> None:
        heading("job", "1 rank, s", "2 ranks, s", "speed-up")
        for name, options, repeats in filter(lambda case: self.wants(case[0]), SPEED_CASES[1:]):
            one, two = (self.gradient(name, options, f"--repeat {repeats}", n) for n in (1, 2))
            seconds = one["gradient_seconds"], two["gradient_seconds"]
            print_row(f"gradient {name}", *seconds, seconds[0] / seconds[1])
        if self.wants("tanks"):
            one, two = (self.learn("tanks", 1, ranks) for ranks in (1, 2))
            seconds = one["seconds"]["solve"], two["seconds"]["solve"]
            print_row("learn tanks", *seconds, seconds[0] / seconds[1])

    def window(self) -> None:
        heading("attention", "seconds", "neuron updates", "storage, MB", "error of dE/dT")
        full = None
        for attention in ("all", "jumping"):
            run = self.gradient("local", LOCAL_NET, f"--repeat 2 --attention {attention}")
            full = full or run["result"]["weights"]
            error = math.dist(run["result"]["weights"], full) / math.hypot(*full)
            storage = run["storage_bytes"] / 1e6
            print_row(attention, run["gradient_seconds"], run["updates"] // 2, storage, error)

    def data(self, folder: str, name: str) -> Path:
        return Path(self.arguments.shared) / "data" / "series" / folder / f"{name}.csv"

    def learn(self, folder: str, seed: int, ranks: int = 1) -> Report:
        words = ["--inputs", "u", "--outputs", "y", "--seed", seed]
        return self.fovea.solve(
            "learn", self.data(folder, "train"), *words, ranks=ranks, output=MODEL
        )

    def series(self) -> None:
        heading("series", "seed", "seconds", "networks", "RMSE", "inside the interval")
        for folder, warm_up, tests, unit, size in SERIES:
            for seed in SEEDS if self.wants(folder) else ():
                run = self.learn(folder, seed)
                results = [self.predict(self.data(folder, test), warm_up) for test in tests]
                errors = " / ".join(f"{result['rmse'] / size:.3f}" for result in results)
                inside = " / ".join(f"{result['coverage']:.0%}" for result in results)
                seconds = run["seconds"]["total"]
                print_row(folder, seed, seconds, run["members"], f"{errors} {unit}", inside)

    def predict(self, test: Path, warm_up: int) -> Report:
        return self.fovea.solve("predict", self.work / MODEL, test, "--warm-up", warm_up)

    def sizes(self) -> None:
        heading("F-16, neurons", "seed", "seconds", "networks", "mean RMSE", "inside")
        train, test = (self.data("f16", name).with_suffix(".csv.gz") for name in ("train", "test"))
        columns = ["--inputs", "Force", "--outputs", "Acceleration1,Acceleration2,Acceleration3"]
        for neurons in (16, 32, 64):
            for seed in SEEDS:
                words = [*columns, "--neurons", neurons, "--seed", seed]
                run = self.fovea.solve("learn", train, *words, output=MODEL)
                result = self.predict(test, 50)
                error = statistics.mean(result["rmse_by_output"])
                seconds = run["seconds"]["total"]
                print_row(neurons, seed, seconds, run["members"], error, result["coverage"])

    def trajectories(self) -> None:
        heading("optimiser", "circle", "failed", "figure eight", "failed")
        task = "--outputs y1,y2 --form paper --neurons 6 --starts 10 --iterations 1000"
        for optimizer in ("lm", "lm --forcing 2", "lbfgs", "lbfgs --forcing 2", "adam", "descent"):
            cells: list[object] = []
            for figure in ("circle", "eight"):
                series = self.work / f"{figure}.csv"
                self.fovea.run("generate", "series", "--model", figure, "-o", series)
                words = f"{task} --tolerance 0.01 --optimizer {optimizer}".split()
                run = self.fovea.solve("learn", series, *words)
                starts = zip(run["start_evaluations"], run["start_errors"])
                counts = [count if error < 0.01 else math.inf for count, error in starts]
                cells += [statistics.median(counts), counts.count(math.inf)]
            print_row(f"`{optimizer}`", *cells)


def main() -> None:
    sections = ["peers", "speed", "ranks", "window", "series", "sizes", "trajectories"]
    parser = argparse.ArgumentParser(prog="bench-learn.sh")
    parser.add_argument("shared")
    parser.add_argument("--sections", nargs="+", choices=sections, default=sections)
    parser.add_argument("--only", default="")
    parser.add_argument("--peer-python", required=True)
    fovea, arguments = parse(parser)
    bench = Bench(fovea, arguments)
    for section in filter(lambda name: name in arguments.sections, sections):
        getattr(bench, section)()


if __name__ == "__main__":
    main()
