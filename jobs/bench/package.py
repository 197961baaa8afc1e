"""Times the Python package: small calls, a million nodes, and peers. All on one core."""

import argparse
import multiprocessing
import resource
import subprocess
import sys
import time
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import fovea
import numpy as np
import scipy.sparse as sp

# pygmtools' classic solvers take an n^2 x n^2 matrix.
MOST_NODES_FOR_AFFINITY = 150


def generate(arguments: argparse.Namespace, model: str, nodes: int) -> Path:
    folder = Path(arguments.work) / f"package-{model}-{nodes}"
    if not (folder / "truth.csv").exists():
        words = ["generate", "pair", "--model", model, "--nodes", str(nodes), "--noise", "0.05"]
        subprocess.run([arguments.fovea, *words, "-o", folder, "--quiet"], check=True)
    return folder


def load(folder: Path) -> tuple[Any, Any, Any]:
    """Both adjacency matrices, and the true pairs."""
    truth = np.loadtxt(folder / "truth.csv", np.int32, delimiter=",", skiprows=1)
    edges = [np.loadtxt(folder / f"{name}.edges", np.int32) for name in "ab"]
    size = 1 + max(ends.max() for ends in (*edges, truth))
    halves = [sp.csr_array((np.ones(len(ends)), ends.T), (size, size)) for ends in edges]
    return halves[0] + halves[0].T, halves[1] + halves[1].T, truth


def seconds_of(call: Callable[..., Any], *arguments: Any) -> float:
    """The shortest of three runs."""
    return min(timeit.repeat(lambda: call(*arguments), number=1, repeat=3))


def calls(_: argparse.Namespace) -> None:
    timed = "import time; t = time.perf_counter(); import fovea; {}; print(time.perf_counter() - t)"
    for label, code in {
        "import fovea": "pass",
        "with NumPy and the solver loaded": "fovea.match",
        "with MPI started and a first match": "fovea.match([(0, 1)], [(0, 1)])",
    }.items():
        command = [sys.executable, "-c", timed.format(code)]
        seconds = min(float(subprocess.check_output(command)) for _ in range(5))
        print(f"| {label} | {1e3 * seconds:.1f} ms |")
    for lost in (0, 2):
        times = []
        for seed in range(30):
            random = np.random.default_rng(seed)
            edges = random.permutation(np.transpose(np.triu_indices(10, 1)))[:18]
            a, b = np.zeros((2, 10, 10))
            a[tuple(edges.T)] = b[tuple(random.permutation(10)[edges[lost:]].T)] = 1
            times.append(seconds_of(fovea.match, a + a.T, b + b.T))
        print(f"| 10 nodes, {lost} of 18 edges lost | {1e3 * np.median(times):.1f} ms |")


def megabytes(key: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.partition(key + ":")[2].split()[0]) * 1024 / 1e6


def million(arguments: argparse.Namespace) -> None:
    folder = generate(arguments, "power-law", 10**6)
    words = ["match", f"{folder}/a.edges", f"{folder}/b.edges", "-o", f"{folder}/matches.csv"]
    seconds = seconds_of(lambda: subprocess.run([arguments.fovea, *words, "--quiet"], check=True))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6
    print(f"| the program, from files | {seconds:.2f} s | {peak:.0f} MB |")
    a, b, _ = load(folder)
    held = sum(array.nbytes for rows in (a, b) for array in (rows.data, rows.indices, rows.indptr))
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = megabytes("VmRSS")
    seconds = seconds_of(lambda: fovea.match(a, b, quiet=True))
    added = megabytes("VmHWM") - before
    print(
        f"| Python, from matrices of {held / 1e6:.0f} MB | {seconds:.2f} s | {added:.0f} MB more |"
    )


def solvers() -> dict[str, Callable[[Any, Any], Any]]:
    """Each gives the partners of the first graph's nodes, with its default options."""
    import pygmtools
    from graspologic.match import graph_match
    from scipy.optimize import quadratic_assignment

    def with_scipy(a: Any, b: Any) -> Any:
        options = {"maximize": True, "rng": np.random.default_rng(1)}
        return quadratic_assignment(a.toarray(), b.toarray(), options=options).col_ind

    def with_pygmtools(a: Any, b: Any) -> Any:
        size = np.array([a.shape[0]])
        (ends_a, edges_a, count_a), (ends_b, edges_b, count_b) = (
            pygmtools.utils.dense_to_sparse(rows.toarray().astype(np.float32)[np.newaxis])
            for rows in (a, b)
        )
        affinity = pygmtools.utils.build_aff_mat(
            None, edges_a, ends_a, None, edges_b, ends_b, size, count_a, size, count_b
        )
        return pygmtools.hungarian(pygmtools.rrwm(affinity, size, size))[0].argmax(axis=1)

    return {
        "fovea": lambda a, b: fovea.match(a, b, quiet=True).partner,
        "SciPy": with_scipy,
        "graspologic": lambda a, b: graph_match(a, b, rng=1).indices_B,
        "pygmtools": with_pygmtools,
    }


def measure(solver: Callable[[Any, Any], Any], folder: Path, limit: int) -> str:
    """In a child, which the kernel ends after `limit` seconds of processor time."""
    a, b, truth = load(folder)
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def work() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
        started = time.process_time()
        partner = solver(a, b)
        seconds = time.process_time() - started
        sender.send(f"{np.mean(partner[truth[:, 0]] == truth[:, 1]):.3f} in {seconds:.3g} s")

    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join()
    return str(receiver.recv()) if receiver.poll() else f"no answer in {limit} s"


def peers(arguments: argparse.Namespace) -> None:
    known = solvers()
    ring = sp.csr_array(np.roll(np.eye(5), 1, 0) + np.roll(np.eye(5), -1, 0))
    for solver in known.values():  # Leaves starting and compiling out of the times.
        solver(ring, ring)
    print("| graph | nodes |", " | ".join(known), "|")
    for model in arguments.models:
        for nodes in arguments.nodes:
            folder = generate(arguments, model, nodes)
            cells = [
                f"needs {4 * nodes**4 / 1e12:.0f} TB"
                if name == "pygmtools" and nodes > MOST_NODES_FOR_AFFINITY
                else measure(solver, folder, arguments.limit)
                for name, solver in known.items()
            ]
            print(f"| {model} | {nodes} |", " | ".join(cells), "|", flush=True)


def main() -> None:
    sections = {section.__name__: section for section in (calls, million, peers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fovea", required=True)
    parser.add_argument("--work", required=True)
    parser.add_argument("--sections", nargs="+", choices=sections, default=[*sections])
    parser.add_argument("--models", nargs="+", default=["power-law"])
    parser.add_argument("--nodes", nargs="+", type=int, default=[100, 1000, 5000])
    parser.add_argument("--limit", type=int, default=600)
    arguments = parser.parse_args()
    Path(arguments.work).mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    for name in arguments.sections:
        sections[name](arguments)


if __name__ == "__main__":
    main()
