"""Measure `fovea relax` beside the simulated annealing of dwave-samplers."""

import argparse
import csv
import re
import time
from pathlib import Path

import dimod
import relax_inputs as inputs
from dwave.samplers import SimulatedAnnealingSampler, TabuSampler
from program import Fovea, Report, heading, parse, row

PEER_CASES = ("G22", "G55", "G70", "G77", "G81")
SIDE = 2048


def best_known(folder: Path) -> dict[str, int]:
    with (folder / "best.csv").open() as file:
        return {line["instance"]: int(line["best"]) for line in csv.DictReader(file)}


def read_model(path: Path) -> dimod.BinaryQuadraticModel:
    """A Gset or COO file; a Gset graph's energy is its total weight less twice the cut."""
    header, *lines = path.read_text().splitlines()
    model = dimod.BinaryQuadraticModel("BINARY" if "BINARY" in header else "SPIN")
    for i, j, weight in map(str.split, lines):
        if i == j:
            model.add_linear(i, float(weight))
        else:
            model.add_quadratic(i, j, float(weight))
    return model


def anneal(model: dimod.BinaryQuadraticModel, seconds: float) -> tuple[float, float]:
    """The peer's energy after one anneal that is fitted to the time, and the time it took."""

    def timed(sweeps: int) -> tuple[float, float]:
        start = time.perf_counter()
        energy = SimulatedAnnealingSampler().sample(model, num_sweeps=sweeps, seed=1).first.energy
        return energy, time.perf_counter() - start

    overhead = min(timed(2)[1] for _ in range(3))
    trial = 1000
    while (spent := timed(trial)[1] - overhead) < seconds / 20:
        trial *= 3
    return timed(max(trial, round(trial * (seconds - overhead) / spent)))


def written_energy(fovea: Fovea, model: dimod.BinaryQuadraticModel) -> float:
    """Of the state that fovea wrote, worked out by the peer's library."""
    with (fovea.work / "state.csv").open() as file:
        state = {line["node"]: int(line["value"]) for line in csv.DictReader(file)}
    return float(model.energy({name: state[name] for name in model.variables}))


def peer(fovea: Fovea, args: argparse.Namespace) -> None:
    folder = args.shared / "data/gset"
    heading("graph", "best known", "fovea", "seconds", "dwave-samplers", "seconds")
    for name in filter(args.only.search, PEER_CASES):
        path = folder / f"{name}.txt"
        model = read_model(path)
        total = sum(model.quadratic.values())
        report = fovea.solve("relax", path, "--as", "maxcut", "--time-limit", args.seconds)
        theirs, seconds = anneal(model, args.peer_seconds)
        cuts = [round((total - energy) / 2) for energy in (written_energy(fovea, model), theirs)]
        best = best_known(folder)[name]
        row(name, best, cuts[0], f"{report['whole']:.2f}", cuts[1], f"{seconds:.1f}")


def others(fovea: Fovea, args: argparse.Namespace) -> None:
    glass = "--as ising --couplings gaussian"
    cases = {
        "3D Gaussian glass in a field, 16^3": fovea.energy("cube.coo", f"{glass} --size 16x16x16"),
        "dense Gaussian glass, 600 spins": fovea.energy(
            "glass.coo", f"{glass} --model random --size 600 --degree 599 --fields 0"
        ),
        "weighted independent set, 2000 nodes": inputs.write_terms(
            fovea.work / "set.coo", "BINARY", inputs.independent_set(2000, 20)
        ),
    }
    heading("problem (lower is better)", "fovea", "seconds", "dwave-samplers", "seconds")
    for name in filter(args.only.search, cases):
        model = read_model(cases[name])
        report = fovea.solve("relax", cases[name], "--time-limit", args.seconds)
        theirs, seconds = anneal(model, args.peer_seconds)
        ours = written_energy(fovea, model)
        row(name, f"{ours:.1f}", f"{report['whole']:.2f}", f"{theirs:.1f}", f"{seconds:.1f}")


def constrained(fovea: Fovea, args: argparse.Namespace) -> None:
    cases = {
        "tour of 30 cities": inputs.travelling_salesman(30),
        "knapsack of 100 items": inputs.knapsack(100),
        "densest 50 of 500 nodes": inputs.densest_tenth(500),
        "5-colouring of 300 nodes at degree 12": inputs.colouring(300, 5, 12),
    }
    heading("problem (lower is better)", "fovea", "broken", "seconds", "dwave-samplers", "seconds")
    for name in filter(args.only.search, cases):
        terms, constant = cases[name]
        path = inputs.write_terms(fovea.work / "constrained.coo", "BINARY", terms)
        model = read_model(path)
        report = fovea.solve("relax", path, "--time-limit", args.seconds)
        theirs, seconds = anneal(model, args.peer_seconds)
        ours, broken = round(written_energy(fovea, model) + constant), report["broken_constraints"]
        row(
            name, ours, broken, f"{report['whole']:.2f}", round(theirs + constant), f"{seconds:.1f}"
        )


def dense(fovea: Fovea, args: argparse.Namespace) -> None:
    heading("variables", "fovea", "seconds", "tabu", "seconds", "annealing", "seconds")
    for size in filter(lambda size: args.only.search(str(size)), (3000, 5000)):
        matrix = inputs.dense_qubo(size)
        path = inputs.write_matrix(fovea.work / "dense.coo", matrix)
        report = fovea.solve("relax", path, "--time-limit", 2 * args.seconds)
        model = dimod.BinaryQuadraticModel(matrix, "BINARY")
        start = time.perf_counter()
        tabu = TabuSampler().sample(model, timeout=round(2000 * args.peer_seconds), seed=1)
        results = [(report["energy"], report["whole"])]
        results += [(tabu.first.energy, time.perf_counter() - start)]
        results += [anneal(model, 2 * args.peer_seconds)]
        row(size, *(f"{energy:.0f} | {seconds:.1f}" for energy, seconds in results))


def best(fovea: Fovea, args: argparse.Namespace) -> None:
    heading("instance", "best known", f"in {args.seconds:g} s", "by default", "seconds")
    kinds = [("gset", "txt", "--as=maxcut", "cut"), ("qubo", "qubo", "--maximize", "energy")]
    for kind, extension, option, figure in kinds:
        for name, value in best_known(args.shared / "data" / kind).items():
            if not args.only.search(name):
                continue
            problem = ["relax", args.shared / "data" / kind / f"{name}.{extension}", option]
            limited = [] if name in PEER_CASES else ["--time-limit", args.seconds]
            timed = round(fovea.solve(*problem, *limited)[figure]) if limited else "above"
            default = fovea.solve(*problem)
            row(name, value, timed, round(default[figure]), f"{default['whole']:.2f}")


def attention(fovea: Fovea, args: argparse.Namespace) -> None:
    work = fovea.work
    inputs.write_images(args.shared / "data/images/camera.pgm", SIDE, work)
    lattice = "--as hopfield --size 1024x1024 --open --couplings unit"
    cases: dict[str, list[object]] = {
        "inpainting": [work / "damaged.pgm", "--mask", work / "mask.pgm"],
        "denoising": [work / "noisy.pgm"],
        "front": fovea.front(SIDE // 2),
        "sources": [
            fovea.energy("sources.mtx", f"{lattice} --scale 0.2495"),
            *("--as", "hopfield", "--bias", inputs.write_sources(work / "sources.csv", 1024**2)),
        ],
    }
    heading("problem", "attention", "energy", "updates", "solve s", "sooner", "whole s", "sooner")
    for name in filter(args.only.search, cases):
        problem = cases[name]
        reports: list[Report] = []
        for kind in ("all", "jumping", "rolling"):
            reports.append(fovea.solve("relax", *problem, "--attention", kind, output="rest"))
            cells = [f"{reports[-1]['energy']:.9g}", f"{reports[-1]['updates']:.2g}"]
            for times in ([r["seconds"]["solve"] for r in reports], [r["whole"] for r in reports]):
                cells += [f"{times[-1]:.2f}", f"{times[0] / times[-1]:.1f}x"]
            row(name, kind, *cells)


def large(fovea: Fovea, args: argparse.Namespace) -> None:
    heading("spins", "ranks", "cut", "solve s", "whole s", "MB per rank", "estimated MB")
    for side in (316, 1000, 3163):
        for ranks in (1, 2):
            if not args.only.search(f"{side}/{ranks}"):
                continue
            path = fovea.energy(f"torus-{side}.txt", f"--size {side}x{side}")
            report = fovea.solve("relax", path, "--as", "maxcut", ranks=ranks)
            times = [f"{seconds:.1f}" for seconds in (report["seconds"]["solve"], report["whole"])]
            memory = [round(report[f"{key}_memory_bytes"] / 1e6) for key in ("peak", "estimated")]
            row(side * side, ranks, round(report["cut"]), *times, *memory)


def main() -> None:
    jobs = (peer, others, constrained, dense, best, attention, large)
    sections = {job.__name__: job for job in jobs}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--sections", nargs="+", choices=sections, default=list(sections))
    parser.add_argument("--only", type=re.compile, default="")
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--peer-seconds", type=float, default=10)
    fovea, args = parse(parser)
    for name in args.sections:
        sections[name](fovea, args)


if __name__ == "__main__":
    main()
