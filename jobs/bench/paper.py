"""Rerun the claims of Mjolsness & Miranker, "A Lagrangian Approach to Fixed Points"."""

import argparse
from statistics import mean
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from program import Fovea, heading, parse, row

Array: TypeAlias = NDArray[np.float64]
SEEDS = (1, 2, 3)
EXPONENTS = (0, 0.5, 0.75, 1, 1.25, 1.5)


def matching(fovea: Fovea) -> None:
    """A jumping window matches graphs as well as the full network, with fewer real neurons."""
    heading("attention", "accuracy", "edges kept", "most real rows", "updates", "growth s", "MB")
    pairs = [fovea.work / f"paper-pair-{seed}" for seed in SEEDS]
    for seed, pair in zip(SEEDS, pairs):
        recipe = ["--model=power-law", "--nodes=10000", "--noise=0.1"]
        fovea.run("generate", "pair", *recipe, "--seed", seed, "-o", pair)
    for options in ("all", "jumping --window 25%", "jumping --window 5%"):
        reports = [
            fovea.solve(
                *("match", pair / "a.edges", pair / "b.edges", "--truth", pair / "truth.csv"),
                *("--attention", *options.split()),
            )
            for pair in pairs
        ]
        growth = [step for r in reports for step in r["history"] if step["phase"] == "grow"]
        row(
            f"`{options}`",
            f"{mean(r['accuracy'] for r in reports):.4f}",
            f"{mean(r['edge_correctness'] for r in reports):.4f}",
            round(max(step["window"] for step in growth)),
            f"{mean(r['updates'] for r in reports):.2g}",
            f"{mean(r['seconds']['phases']['grow']['compute']['max'] for r in reports):.3f}",
            f"{mean(r['peak_memory_bytes'] for r in reports) / 1e6:.0f}",
        )


def windows(fovea: Fovea) -> None:
    """All three windows reach the full network's fixed point."""
    heading("attention", "energy", "rounds", "updates", "solve s")
    choices = ["all"]
    for kind in ("independent", "jumping"):
        sized = f"{kind} --window 1024"
        choices += [sized, f"{sized} --benefit gradient", kind, f"{kind} --control neural"]
    choices += ["rolling --window 1024", "rolling --window 256 --windows 4"]
    choices += ["rolling --window 1024 --limiter 1e-9"]
    for options in choices:
        report = fovea.solve("relax", *fovea.front(512), "--attention", *options.split())
        figures = [f"{report['energy']:.6f}", report["rounds"], f"{report['updates']:.2g}"]
        row(f"`{options}`", *figures, f"{report['seconds']['solve']:.2f}")


def rest_of(fovea: Fovea, couplings: Array, bias: Array) -> Array:
    matrix, table = fovea.work / "couplings.mtx", fovea.work / "bias.csv"
    banner = f"%%MatrixMarket matrix array real general\n{len(bias)} {len(bias)}"
    np.savetxt(matrix, couplings.ravel(), header=banner, comments="")
    table.write_text("node,value\n" + "".join(f"{i},{h}\n" for i, h in enumerate(bias, 1)))
    fovea.solve("relax", matrix, "--as", "hopfield", "--bias", table)
    return np.loadtxt(fovea.work / "state.csv", delimiter=",", skiprows=1)[:, 1]


def eigenvalue_ratio(hessian: Array, mobility: Array) -> float:
    """Of the linearised motion v' = -mobility * hessian (v - rest)."""
    root = np.sqrt(mobility)
    values = np.linalg.eigvalsh(root[:, None] * hessian * root)
    return float(values[-1] / values[0])


def eigenvalues(fovea: Fovea) -> None:
    """Hopfield's K gives the smallest ratio of eigenvalues when -T is positive definite."""
    size = 200
    heading("size of -T", "size of h", *(f"p = {p}" for p in EXPONENTS), "diagonal", "bound")
    for strength, drive in ((0.1, 1), (1, 1), (1, 3), (10, 3), (10, 10), (100, 10), (100, 100)):
        random = np.random.default_rng(1)
        factor = random.normal(size=(size, 2 * size)) / np.sqrt(2 * size)
        inhibition = strength * factor @ factor.T
        gain = 1 - rest_of(fovea, -inhibition, drive * random.normal(size=size)) ** 2
        hessian = inhibition + np.diag(1 / gain)
        mobilities = [gain**p for p in EXPONENTS] + [1 / np.diag(hessian)]
        ratios = [eigenvalue_ratio(hessian, mobility) for mobility in mobilities]
        bound = 1 + gain.max() * np.linalg.eigvalsh(inhibition)[-1]
        row(strength, drive, *(f"{value:.3g}" for value in (*ratios, bound)))


def main() -> None:
    claims = {claim.__name__: claim for claim in (matching, windows, eigenvalues)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("claim", choices=claims)
    fovea, args = parse(parser)
    claims[args.claim](fovea)


if __name__ == "__main__":
    main()
