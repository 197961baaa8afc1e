"""Toomarian and Barhen's claims, measured. Run it through jobs/paper-learn.sh."""

import argparse
import json
import math
import subprocess
from pathlib import Path

from program import Fovea, Report, heading, parse, row

Vector = list[float]

# Option, and the orders of work and storage for N neurons and L steps.
METHODS = [
    ("sensitivity", "N⁴L", "N³"),
    ("adjoint", "N²L", "NL"),
    ("adjoint --memory-budget 0.06", "N²L", "N√L"),
    ("one-pass", "N³L", "N³"),
    ("two-pass", "N³L", "N²"),
    ("forward-adjoint", "N³L + N⁴ a fold", "N³"),
]


def lesson(fovea: Fovea, neurons: int, steps: int, step: float, seed: int = 1) -> list[Path]:
    files = [fovea.work / "paper.json", fovea.work / "paper.csv"]
    options = f"--neurons {neurons} --steps {steps} --step {step} --seed {seed} --noise 0.1"
    fovea.run("generate", "series", *options.split(), "--teacher", files[0], "-o", files[1])
    return files


def differentiate(fovea: Fovea, files: list[Path], method: str) -> Report:
    """The report, with dE/dT under "weights"."""
    report = fovea.solve("gradient", *files, "--gradient", *method.split(), output="g.json")
    return report | {"weights": json.loads((fovea.work / "g.json").read_text())["weights"]}


def work_and_storage(fovea: Fovea) -> None:
    sizes = [(16, 100), (32, 100), (64, 100), (32, 400)]
    print("Milliseconds / kilobytes for one gradient, over two time constants.")
    heading("method", "work", "storage", *(f"N = {n}, L = {steps}" for n, steps in sizes))
    cells: dict[str, list[str]] = {method: [] for method, _, _ in METHODS}
    for neurons, steps in sizes:
        files = lesson(fovea, neurons, steps, 2 / steps)
        for method, measured in cells.items():
            run = differentiate(fovea, files, f"{method} --repeat 5")
            measured.append(
                f"{1e3 * run['gradient_seconds']:.3g} / {run['storage_bytes'] / 1e3:.0f}"
            )
    for method, work, storage in METHODS:
        row(f"`{method}`", work, storage, *cells[method])


def digits_kept(fovea: Fovea) -> None:
    print("\nRelative error of dE/dT against the backward adjoint, for 8 neurons.")
    heading("κ t", "one-pass", "two-pass", "forward-adjoint", "its folds")
    for horizon in (2, 4, 10, 50, 200):
        files = lesson(fovea, 8, 10 * horizon, 0.1)
        exact = differentiate(fovea, files, "adjoint")["weights"]
        cells = []
        for method in ("one-pass", "two-pass", "forward-adjoint"):
            try:
                run = differentiate(fovea, files, method)
                cells.append(f"{math.dist(run['weights'], exact) / math.hypot(*exact):.0e}")
            except subprocess.CalledProcessError:
                cells.append("refused")
        row(horizon, *cells, run["folds"])


def distribution_estimate(files: list[Path]) -> Vector:
    """The sum of (df/dT)'v, with the adjoint v run forward from zero and no boundary term."""
    net = json.loads(files[0].read_text())["networks"][0]
    rows = [list(map(float, line.split(","))) for line in files[1].read_text().splitlines()[1:]]
    size, h = net["neurons"], rows[1][0]
    span = range(size)
    weights = [net["weights"][n * size : (n + 1) * size] for n in span]
    u, v, total = [0.0] * size, [0.0] * size, [0.0] * size**2
    for _, x, target in rows:  # Euler steps; a teacher has unit gains and decays, and no biases.
        drive = [
            sum(weights[n][m] * u[m] for m in span) + net["input_weights"][n] * x for n in span
        ]
        pull = [v[n] / math.cosh(drive[n]) ** 2 for n in span]
        total = [total[n * size + m] + h * pull[n] * u[m] for n in span for m in span]
        error = sum(net["readout"][n] * u[n] for n in span) - target
        back = [sum(weights[n][m] * pull[n] for n in span) - v[m] for m in span]
        v = [v[m] - h * back[m] - error * net["readout"][m] for m in span]
        u = [u[n] + h * (math.tanh(drive[n]) - u[n]) for n in span]
    return total


def distribution(fovea: Fovea) -> None:
    angles = []
    for seed in range(1, 21):
        files = lesson(fovea, 4, 400, 0.005, seed)
        # Another teacher's outputs make errors that are more than noise.
        teacher = files[0].read_text()
        lesson(fovea, 4, 400, 0.005, seed + 100)
        files[0].write_text(teacher)
        exact, estimate = (
            differentiate(fovea, files, "adjoint")["weights"],
            distribution_estimate(files),
        )
        cosine = (
            sum(a * b for a, b in zip(exact, estimate)) / math.hypot(*exact) / math.hypot(*estimate)
        )
        angles.append(math.degrees(math.acos(cosine)))
    angles.sort()
    print('\nThe "distribution" variant against dE/dT, in 20 random nets.')
    heading("angle", "least", "median", "most")
    row("degrees", *(f"{angles[i]:.0f}" for i in (0, len(angles) // 2, -1)))
    print(
        "\nIt is not offered, because it is not a gradient. It hopes to cancel the boundary term"
        "\nwith an impulse at the final time, but in a system that runs forward such an impulse"
        "\nchanges nothing before it. Past 90 degrees, a step along it raises the error."
    )


def main() -> None:
    fovea, _ = parse(argparse.ArgumentParser(prog="paper-learn.sh"))
    work_and_storage(fovea)
    digits_kept(fovea)
    distribution(fovea)


if __name__ == "__main__":
    main()
