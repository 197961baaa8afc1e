"""Measure templates beside LAD and VF2, and many graphs beside pairs. Prints Markdown tables."""

import argparse
import itertools
import multiprocessing
import random
import resource
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import geometric_mean, mean

import igraph
import rustworkx
from program import Fovea, Report, heading, parse, read_rows, row

LABELS = 10
PEER_BYTES = 4 << 30
WORM_SEEDS = ("AVAL", "AVAR", "RIAL", "RIAR")


@dataclass
class Labelled:
    graph: igraph.Graph
    labels: list[int]

    def write(self, stem: Path) -> Path:
        self.graph.write_edgelist(f"{stem}.edges")
        nodes = enumerate(zip(self.labels, self.graph.degree(), strict=True))
        write_rows(
            Path(f"{stem}.csv"),
            "node,label",
            ((k, f"l{x}") for k, (x, d) in nodes if d),
        )
        return stem


def write_rows(path: Path, header: str, rows: Iterable[Iterable[object]]) -> Path:
    path.write_text(header + "\n" + "".join(",".join(map(str, one)) + "\n" for one in rows))
    return path


def solve(fovea: Fovea, *words: object) -> Report:
    """A report, with the process's processor seconds and the share of them spent on solving."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    report = fovea.solve("match", *words, output="matches.csv")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    phases = report["seconds"]["phases"]
    solving = sum(
        one["compute"]["max"]
        for name, one in phases.items()
        if name not in ("start", "read", "write")
    )
    return report | {"cpu": cpu, "solve": solving}


@cache
def labelled(shared: Path, name: str, seed: int) -> Labelled:
    """A graph of data/graphs, or MODEL-NODES with a mean degree of 10."""
    random.seed(f"{name} {seed}")
    model, _, nodes = name.rpartition("-")
    if model == "power-law":
        graph = igraph.Graph.Static_Power_Law(
            int(nodes), 5 * int(nodes), 2.5, finite_size_correction=False
        )
    elif model == "er":
        graph = igraph.Graph.Erdos_Renyi(int(nodes), m=5 * int(nodes))
    elif model == "geometric":
        graph = igraph.Graph.GRG(int(nodes), (3.2 / int(nodes)) ** 0.5)
    else:
        graph = igraph.Graph.Read_Ncol(str(shared / f"data/graphs/{name}.edges"), directed=False)
    graph.simplify()
    return Labelled(graph, random.choices(range(LABELS), k=graph.vcount()))


def cut(large: Labelled, size: int, draw: int) -> tuple[Labelled, list[int]]:
    """The nodes that a random walk meets, in random order, with all edges among them."""
    random.seed(f"{size} {draw}")
    met: dict[int, None] = {}
    while len(met) < size:
        walk = large.graph.random_walk(random.randrange(large.graph.vcount()), 1000 * size)
        met = dict.fromkeys(walk)
    planted = random.sample(list(met)[:size], size)
    pairs = itertools.combinations(range(size), 2)
    edges = [
        (i, j) for i, j in pairs if large.graph.get_eid(planted[i], planted[j], error=False) >= 0
    ]
    return Labelled(igraph.Graph(size, edges), [large.labels[k] for k in planted]), planted


def draws(args: argparse.Namespace) -> range:
    return range(args.seed * args.draws, (args.seed + 1) * args.draws)


def missing(small: Labelled, large: Labelled, images: list[int]) -> int:
    edges = small.graph.get_edgelist()
    return sum(large.graph.get_eid(images[i], images[j], error=False) < 0 for i, j in edges)


def seek(fovea: Fovea, small: Labelled, large: Labelled, stem: Path, with_labels: bool) -> Report:
    """With the fit's missing edges, counted here, and each node's image and confidence."""
    own = small.write(fovea.work / "template")
    clues = ["--attributes", f"{own}.csv", f"{stem}.csv", "--same", "label"] if with_labels else []
    report = solve(fovea, f"{own}.edges", f"{stem}.edges", *clues)
    rows = sorted(read_rows(fovea.work / "matches.csv"), key=lambda one: int(one["a"]))
    images = [int(one["b"]) for one in rows]
    assert len(set(images)) == small.graph.vcount()
    assert not with_labels or [large.labels[k] for k in images] == small.labels
    confidence = [float(one["confidence"]) for one in rows]
    return report | {
        "lacks": missing(small, large, images),
        "images": images,
        "confidence": confidence,
    }


def calibration(runs: list[tuple[Report, list[int]]]) -> list[str]:
    rows = [
        (c, x == y)
        for r, planted in runs
        for c, x, y in zip(r["confidence"], r["images"], planted, strict=True)
    ]
    sure = [right for confidence, right in rows if confidence >= 0.95]
    return [
        f"{mean(c for c, _ in rows):.2f}",
        f"{mean(r for _, r in rows):.2f}",
        f"{sum(sure)} of {len(sure)}",
    ]


CALIBRATION = ("mean confidence", "as planted", "as planted at >= .95")


def exact(fovea: Fovea, args: argparse.Namespace) -> None:
    heading("graph", "template", "exact", "longest solve s", "longest whole s", *CALIBRATION)
    for name in args.graphs or ("github", "power-law-1000000"):
        large = labelled(args.shared, name, args.seed)
        stem = large.write(fovea.work / "large")
        for size in (10, 30, 100, 300):
            cuts = [cut(large, size, draw) for draw in draws(args)]
            runs = [(seek(fovea, small, large, stem, True), planted) for small, planted in cuts]
            found = f"{sum(r['lacks'] == 0 for r, _ in runs)} of {args.draws}"
            seconds = [f"{max(r[key] for r, _ in runs):.2f}" for key in ("solve", "cpu")]
            row(name, size, found, *seconds, *calibration(runs))


def lad(small: Labelled, large: Labelled, with_labels: bool) -> Callable[[], bool]:
    having = defaultdict(list)
    for node, label in enumerate(large.labels):
        having[label].append(node)
    domains = [having[label] for label in small.labels] if with_labels else None
    return lambda: large.graph.subisomorphic_lad(small.graph, domains=domains, induced=False)


def vf2(small: Labelled, large: Labelled, with_labels: bool) -> Callable[[], bool]:
    graphs: list[rustworkx.PyGraph[int, None]] = [rustworkx.PyGraph(), rustworkx.PyGraph()]
    for graph, one in zip(graphs, (large, small), strict=True):
        graph.add_nodes_from(one.labels)
        graph.add_edges_from_no_data(one.graph.get_edgelist())
    matcher = int.__eq__ if with_labels else None
    return lambda: rustworkx.is_subgraph_isomorphic(
        graphs[0], graphs[1], node_matcher=matcher, id_order=False, induced=False
    )


def peer_seconds(search: Callable[[], bool], limit: int) -> float:
    """Processor seconds of the call alone, or 0 if it has no answer at the limit."""

    def attempt(pipe: Connection) -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
        resource.setrlimit(resource.RLIMIT_AS, (PEER_BYTES, PEER_BYTES))
        start = time.thread_time()
        if search():
            pipe.send(time.thread_time() - start)

    here, there = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=attempt, args=(there,))
    process.start()
    process.join()
    return float(here.recv()) if here.poll() else 0


def peers(fovea: Fovea, args: argparse.Namespace) -> None:
    heading("graph", "labels", "template", "fovea s", "LAD s", "VF2 s")
    cases: list[list[float]] = []  # 0 where there was no answer
    for name in args.graphs or ("arenas", "power", "facebook", "github"):
        large = labelled(args.shared, name, args.seed)
        stem = large.write(fovea.work / "large")
        for with_labels, size, draw in itertools.product((True, False), (10, 30, 100), draws(args)):
            small, _ = cut(large, size, draw)
            report = seek(fovea, small, large, stem, with_labels)
            times = [report["solve"] if report["lacks"] == 0 else 0]
            for peer in (lad, vf2):
                times.append(
                    peer_seconds(peer(small, large, with_labels), args.peer_seconds)
                    if args.peer_seconds
                    else 0
                )
            cases.append(times)
            row(
                name,
                LABELS if with_labels else "none",
                size,
                *(f"{t:.4f}" if t else "-" for t in times),
            )
    heading(
        "peer",
        "it solves",
        "fovea solves of those",
        "fovea solves of all",
        "its time / fovea's, where both solve",
        "with its failures at the limit",
    )
    for name, column in (("LAD", 1), ("VF2", 2)):
        ours = [case for case in cases if case[0]]
        ratios = [case[column] / case[0] for case in ours if case[column]]
        bounds = [(case[column] or args.peer_seconds) / case[0] for case in ours]
        if ratios:
            row(
                name,
                sum(bool(case[column]) for case in cases),
                len(ratios),
                f"{len(ours)} of {len(cases)}",
                f"{geometric_mean(ratios):.1f}",
                f"{geometric_mean(bounds):.1f}",
            )


def inexact(fovea: Fovea, args: argparse.Namespace) -> None:
    heading(
        "graph",
        "as good as planted",
        "mean missing",
        "planted's",
        "longest whole s",
        *CALIBRATION,
    )
    for name in args.graphs or (
        "power-law-100000",
        "er-100000",
        "geometric-100000",
        "github",
    ):
        whole = labelled(args.shared, name, args.seed)
        large = Labelled(whole.graph.copy(), whole.labels)
        random.seed(f"losses {name} {args.seed}")
        large.graph.delete_edges([k for k in range(whole.graph.ecount()) if random.random() < 0.1])
        stem = large.write(fovea.work / "large")
        cuts = [cut(whole, 100, draw) for draw in draws(args)]
        runs = [(seek(fovea, small, large, stem, True), planted) for small, planted in cuts]
        lacks = [r["lacks"] for r, _ in runs]
        lost = [missing(small, large, planted) for small, planted in cuts]
        good = sum(x <= y for x, y in zip(lacks, lost, strict=True))
        longest = max(r["cpu"] for r, _ in runs)
        row(
            name,
            f"{good} of {args.draws}",
            f"{mean(lacks):.1f}",
            f"{mean(lost):.1f}",
            f"{longest:.1f}",
            *calibration(runs),
        )


def compare(
    fovea: Fovea,
    name: str,
    paths: list[Path],
    names: list[dict[str, str]],
    seeds: Iterable[str],
    pairs: list[tuple[int, int]],
    *options: str,
) -> None:
    """One row: the graphs together, and some pairs of them. `names` maps a thing to its node."""

    def table(stem: str, things: Iterable[str]) -> Path:
        members = [(x, k + 1, of[x]) for x in things for k, of in enumerate(names) if x in of]
        return write_rows(fovea.work / f"{stem}.csv", "group,graph,node", members)

    def pair_table(stem: str, things: Iterable[str], i: int, j: int) -> Path:
        both = [(names[i][x], names[j][x]) for x in things if x in names[i] and x in names[j]]
        return write_rows(fovea.work / f"{stem}.csv", "a,b", both)

    things = sorted(set().union(*names))
    known = ["--seeds", table("seeds", seeds)] if seeds else []
    many = solve(fovea, *paths, "--truth", table("truth", things), *known, *options)
    alone = []
    for i, j in pairs:
        known = ["--seeds", pair_table("seeds", seeds, i, j)] if seeds else []
        alone.append(
            solve(
                fovea,
                paths[i],
                paths[j],
                "--truth",
                pair_table("truth", things, i, j),
                *known,
                *options,
            )
        )
    heading(
        "graphs",
        "accuracy",
        "mean confidence",
        "whole s",
        "pairs: accuracy",
        "one pair: whole s",
    )
    row(
        name,
        f"{many['accuracy']:.3f}",
        f"{many['mean_confidence']:.3f}",
        f"{many['cpu']:.1f}",
        f"{mean(r['accuracy'] for r in alone):.3f}",
        f"{mean(r['cpu'] for r in alone):.2f}",
    )


def renamed(things: Iterable[str]) -> dict[str, str]:
    distinct = sorted(set(things))
    return {x: f"n{k}" for k, x in enumerate(random.sample(distinct, len(distinct)))}


def worms(fovea: Fovea, args: argparse.Namespace) -> None:
    random.seed(args.seed)
    paths, names = [], []
    for k in range(1, 9):
        arcs = [list(one.values()) for one in read_rows(args.shared / f"data/worms/worm{k}.csv")]
        of = renamed(end for arc in arcs for end in arc[:2])
        rows = [(of[x], of[y], *rest) for x, y, *rest in arcs]
        paths.append(write_rows(fovea.work / f"worm{k}.csv", "source,target,weight,type", rows))
        names.append(of)
    compare(
        fovea,
        "eight worms",
        paths,
        names,
        WORM_SEEDS,
        list(itertools.combinations(range(8), 2)),
        "--directed",
    )


def copies(fovea: Fovea, args: argparse.Namespace) -> None:
    for name in args.graphs or ("power-law-100000",):
        edges = labelled(args.shared, name, args.seed).graph.get_edgelist()
        paths, names = [], []
        for k in range(10):
            kept = [(str(x), str(y)) for x, y in edges if random.random() >= 0.1]
            of = renamed(end for edge in kept for end in edge)
            paths.append(
                write_rows(
                    fovea.work / f"copy{k}.csv",
                    "source,target",
                    ((of[x], of[y]) for x, y in kept),
                )
            )
            names.append(of)
        compare(fovea, f"ten copies of {name}", paths, names, (), [(0, 1), (2, 3)])


def main() -> None:
    sections = {one.__name__: one for one in (exact, peers, inexact, worms, copies)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--sections", nargs="+", choices=sections, default=list(sections))
    parser.add_argument("--graphs", nargs="+", help="in place of a section's own")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0, help="for other graphs, cuts and names")
    parser.add_argument("--peer-seconds", type=int, default=10, help="0 leaves the peers out")
    fovea, args = parse(parser)
    for name in args.sections:
        sections[name](fovea, args)


if __name__ == "__main__":
    main()
