"""Times `fovea info` on generated files and prints Markdown tables. Run by jobs/bench-read.sh."""

import gzip
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from program import launcher

FOVEA = sys.argv[1]
REPEATS = 3
Edges = list[tuple[int, int]]


def generate(folder: Path, nodes: int, model: str = "power-law") -> Path:
    """Writes a graph of mean degree 10, where the model allows it."""
    options = ["--model", model, "--nodes", str(nodes), "--noise", "0", "--quiet"]
    subprocess.run([FOVEA, "generate", "pair", *options, "-o", folder], check=True)
    return folder / "a.edges"


def measure(path: Path, ranks: int = 1) -> dict[str, Any]:
    """The report of the fastest of a few readings."""
    start = launcher(ranks)
    report = path.with_name("report.json")
    reports: list[dict[str, Any]] = []
    for _ in range(REPEATS):
        command = [FOVEA, "info", str(path), "--quiet", "-o", os.devnull, "--report", str(report)]
        subprocess.run([*start, *command], check=True, input=b"", capture_output=True)
        reports.append(json.loads(report.read_text()))
    return min(reports, key=lambda r: r["seconds"]["phases"]["read"]["max"])


def heading(*columns: str) -> None:
    print("\n| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")


def speed_row(name: str, path: Path, size: int = 0) -> None:
    report = measure(path)
    seconds = report["seconds"]["phases"]["read"]["max"]
    megabytes = (size or path.stat().st_size) / 1e6
    peak = report["peak_memory_bytes"] / 1e6
    print(f"| {name} | {megabytes:.1f} | {seconds:.3f} | {megabytes / seconds:.0f} | {peak:.0f} |")


def speed_heading(first: str) -> None:
    heading(first, "MB", "seconds", "MB/s", "peak MB")


def sizes(folder: Path) -> None:
    speed_heading("nodes")
    for nodes in os.environ.get("SIZES", "10000 100000 1000000 10000000").split():
        speed_row(f"{int(nodes):,}", generate(folder, int(nodes)))


def ranks(folder: Path) -> None:
    path = generate(folder, 1_000_000)
    heading("ranks", "seconds", "CPU seconds of the busiest rank", "peak MB of a rank")
    for count in (1, 2, 4, 8, 16, 32):
        report = measure(path, count)
        read = report["seconds"]["phases"]["read"]
        wall = f"{read['max']:.3f}" if count <= (os.cpu_count() or 1) else ""
        peak = report["peak_memory_bytes"] / 1e6
        print(f"| {count} | {wall} | {read['compute']['max']:.3f} | {peak:.0f} |")


def shapes(folder: Path) -> None:
    speed_heading("shape")
    for model in ("star", "path", "components", "regular"):
        speed_row(f"{model}, 1,000,000 nodes", generate(folder, 1_000_000, model))
    speed_row("clique, 2,000 nodes", generate(folder, 2000, "clique"))


def metis(nodes: int, edges: Edges) -> Iterator[str]:
    rows: list[list[str]] = [[] for _ in range(nodes)]
    for u, v in edges:
        rows[u - 1].append(str(v))
        rows[v - 1].append(str(u))
    yield f"{nodes} {len(edges)}\n"
    yield from (" ".join(row) + "\n" for row in rows)


# Each format as its head, a node, what stands between nodes and edges, an edge, and its end.
LONG_ID = "720575940{:09}"
LAYOUTS = {
    "edge list": ("", "", "", "{0} {1}\n", ""),
    "both directions": ("", "", "", "{0} {1}\n{1} {0}\n", ""),
    "weighted": ("", "", "", "{0} {1} {2}.25\n", ""),
    "CSV, quoted": ('"source","target"\n', "", "", '"{0}","{1}"\n', ""),
    "CSV, decimal commas": ("source;target;weight\r\n", "", "", "{0};{1};{2},25\r\n", ""),
    "CSV, 18-digit ids": ("source,target\n", "", "", f"{LONG_ID},{LONG_ID}\n", ""),
    "CSV, names in words": ("source,target\n", "", "", "Zoë no. {0},Zoë no. {1}\n", ""),
    "short names": ("", "", "", "n{0} n{1}\n", ""),
    "sparse numbers": ("", "", "", "{0}007 {1}007\n", ""),
    "SNAP": ("# Nodes: {n} Edges: {m}\n", "", "", "{0}\t{1}\n", ""),
    "KONECT, bipartite": ("% bip unweighted\n", "", "", "{0} {1}\n", ""),
    "padded with blanks": ("", "", "", "{0:>7}, {1:>7}\n", ""),
    "networkx": ("", "", "", "{0} {1} {{'weight': {2}.25}}\n", ""),
    "Matrix Market": (
        "%%MatrixMarket matrix coordinate pattern symmetric\n{n} {n} {m}\n",
        *("", "", "{0} {1}\n", ""),
    ),
    "Gset": ("{n} {m}\n", "", "", "{0} {1} 1\n", ""),
    "DIMACS": ("p edge {n} {m}\n", "", "", "e {0} {1}\n", ""),
    "LEDA": (
        "LEDA.GRAPH\nstring\nvoid\n-2\n{n}\n",
        *("|{{p{0}}}|\n", "{m}\n", "{0} {1} 0 |{{}}|\n", ""),
    ),
    "SIF": ("", "", "", "{0} pp {1}\n", ""),
    "Pajek": ("*Vertices {n}\n", '{0} "p{0}"\n', "*Edges\n", "{0} {1}\n", ""),
    "GML": (
        "graph [\n",
        *('node [ id {0} label "p{0}" ]\n', "", "edge [ source {0} target {1} ]\n", "]\n"),
    ),
    "GraphML": (
        '<graphml><graph edgedefault="undirected">\n',
        *('<node id="n{0}"/>\n', "", '<edge source="n{0}" target="n{1}"/>\n', "</graph></graphml>"),
    ),
}


def laid_out(layout: tuple[str, ...], nodes: int, edges: Edges) -> Iterator[str]:
    head, node, between, edge, end = layout
    yield head.format(n=nodes, m=len(edges))
    yield from (node.format(k + 1) for k in range(nodes))
    yield between.format(m=len(edges))
    yield from (edge.format(u, v, (u + v) % 90 + 1) for u, v in edges)
    yield end


def formats(folder: Path) -> None:
    nodes = 200_000
    plain = generate(folder, nodes).read_bytes()
    ends = [int(word) + 1 for word in plain.split()]
    edges = [(max(pair), min(pair)) for pair in zip(ends[::2], ends[1::2], strict=True)]
    path = folder / "graph"
    speed_heading("format")
    for name, layout in LAYOUTS.items():
        path.write_text("".join(laid_out(layout, nodes, edges)))
        speed_row(name, path)
    path.write_text("".join(metis(nodes, edges)))
    speed_row("METIS", path)
    path.write_bytes(gzip.compress(plain, compresslevel=6))
    speed_row("edge list, gzip (unpacked size)", path, len(plain))


PARTS: dict[str, Callable[[Path], None]] = {f.__name__: f for f in (sizes, ranks, shapes, formats)}

if __name__ == "__main__":
    for part in sys.argv[2:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))
