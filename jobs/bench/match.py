"""Run `fovea match` and its peers on pairs with a known answer, and print Markdown tables."""

import argparse
import json
import re
import shlex
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean

import numpy as np
from ceiling import ceiling, read_graph
from match_cases import SECTIONS, Case
from program import launcher, read_rows
from scipy.optimize import quadratic_assignment

Figures = dict[str, float]

SURE = 0.95
COLUMNS = {
    "nodes": "{nodes:.0f}",
    "accuracy": "**{accuracy:.3f}**",
    "ceiling": "{ceiling:.3f}",
    "edges kept / truth's": "{kept:.3f}",
    "solve s": "{solve:.2f}",
    "whole s": "{whole:.2f}",
    "MB per rank": "{memory:.0f}",
    "mean confidence": "{confidence:.3f}",
    f"right at >= {SURE}": "{sure:.3f}",
    "baseline: accuracy / solve s": "{its_accuracy:.3f} / {its_solve:.2f}",
    "SciPy FAQ: accuracy / solve s": "{faq:.3f} / {faq_solve:.2f}",
}


def run(*command: object) -> tuple[str, float]:
    """A command's output and its time on the wall clock."""
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout, time.perf_counter() - start


def words(text: str, **places: Path) -> list[str]:
    return [word.format(**places) for word in text.split()]


def pair_folder(args: argparse.Namespace, case: Case, seed: int) -> Path:
    """The case's pair, which is made on first use and kept."""
    stored: Path = args.shared / "data/pairs" / case.source
    if stored.is_dir():
        return stored
    folder: Path = args.work / re.sub(r"[^\w.]+", "-", f"{case.source} {seed}").strip("-")
    if not (folder / "seeds.csv").exists():
        source = [*words(case.source, graphs=args.shared / "data/graphs"), "--seed", seed]
        run(args.fovea, "generate", "pair", *source, "--quiet", "-o", folder)
    return folder


def judge(matches: Path, truth: Path) -> Figures:
    """Accuracy and confidence over the truth's rows, worked out without fovea's help."""
    answer = {row["a"]: row for row in read_rows(matches)}
    rows = [(answer[row["a"]], row["b"]) for row in read_rows(truth)]
    right = np.array([row["b"] == partner for row, partner in rows])
    confidence = np.array([float(row["confidence"]) for row, _ in rows])
    figures = {"nodes": len(answer), "accuracy": right.mean(), "confidence": confidence.mean()}
    if (confidence >= SURE).any():
        figures["sure"] = right[confidence >= SURE].mean()
    return figures


def run_fovea(
    args: argparse.Namespace, program: Path, case: Case, pair: Path, seed: int
) -> Figures:
    graphs = [pair / "a.edges", pair / "b.edges"]
    matches, report = args.work / "matches.csv", args.work / "report.json"
    options = [*words(case.options, pair=pair), *shlex.split(args.options), "--seed", seed]
    files = ["-o", matches, "--report", report]
    _, whole = run(*launcher(case.ranks), program, "match", *graphs, *options, *files, "--quiet")
    facts = json.loads(report.read_text())

    direction = [word for word in options if word == "--directed"]
    key = "min_weight" if "min-weight" in options else "conserved_edges"
    found, planted = (
        json.loads(run(args.fovea, "score", *graphs, path, *direction, "--quiet")[0])[key]
        for path in (matches, pair / "truth.csv")
    )
    return judge(matches, pair / "truth.csv") | {
        "kept": found / planted,
        "solve": facts["seconds"]["solve"],
        "whole": whole,
        "memory": facts["peak_memory_bytes"] / 1e6,
    }


def run_faq(pair: Path) -> Figures:
    """SciPy's FAQ with its defaults, on shuffled matrices that are padded to one size."""
    graphs = [read_graph(pair / f"{side}.edges") for side in "ab"]
    size = max(len(names) for names, _ in graphs)
    random = np.random.default_rng(1)
    labels, matrices = [], []
    for names, matrix in graphs:
        order = random.permutation(size)
        padding = (0, size - len(names))
        labels.append(np.array([*names, *[""] * padding[1]])[order])
        matrices.append(np.pad(matrix.toarray(), padding)[np.ix_(order, order)].astype(float))
    start = time.perf_counter()
    result = quadratic_assignment(*matrices, method="faq", options={"maximize": True})
    solve = time.perf_counter() - start
    answer = dict(zip(labels[0], labels[1][result.col_ind], strict=True))
    accuracy = mean(answer[row["a"]] == row["b"] for row in read_rows(pair / "truth.csv"))
    return {"faq": accuracy, "faq_solve": solve}


def measure(args: argparse.Namespace, case: Case) -> Figures:
    """Means over the seeds, which redraw a generated pair too. FAQ runs on the first alone."""
    samples = defaultdict(list)
    for seed in range(1, args.seeds + 1):
        pair = pair_folder(args, case, seed)
        figures = run_fovea(args, args.fovea, case, pair, seed) | {"ceiling": ceiling(pair)}
        if args.baseline:
            its = run_fovea(args, args.baseline, case, pair, seed)
            figures |= {"its_accuracy": its["accuracy"], "its_solve": its["solve"]}
        if seed == 1 and case.peers and figures["nodes"] <= args.faq_nodes:
            figures |= run_faq(pair)
        for name, value in figures.items():
            samples[name].append(float(value))
    return {name: mean(values) for name, values in samples.items()}


def cell(pattern: str, figures: Figures) -> str:
    return pattern.format(**figures) if re.findall(r"{(\w+)", pattern)[0] in figures else ""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="jobs/bench-match.sh", description=__doc__)
    add = parser.add_argument
    add("shared", type=Path, help="the folder that holds data/")
    add("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    add("--only", default="", metavar="PATTERN", help="run the pairs whose name matches")
    add("--seeds", type=int, default=3, help="runs to average (default 3)")
    add("--baseline", type=Path, metavar="PROGRAM", help="another fovea, to run in turns")
    add("--faq-nodes", type=int, default=1200, help="largest pair for FAQ (default 1200)")
    add("--options", default="", help="for fovea match, as in --options='--effort high'")
    add("--fovea", type=Path, required=True, help=argparse.SUPPRESS)
    add("--work", type=Path, required=True, help="where pairs are kept (default build/bench)")
    args = parser.parse_args()
    if not (args.shared / "data/pairs").is_dir():
        parser.error(f"{args.shared} has no data/pairs")
    return args


def main() -> None:
    args = parse_arguments()
    args.work.mkdir(parents=True, exist_ok=True)
    for section in args.sections:
        cases = [case for case in SECTIONS[section] if re.search(args.only, case.name)]
        if not cases:
            continue
        print(f"\n## {section}\n\n| pair | {' | '.join(COLUMNS)} |\n|---{'|--:' * len(COLUMNS)}|")
        for case in cases:
            figures = measure(args, case)
            cells = (cell(pattern, figures) for pattern in COLUMNS.values())
            print(f"| {case.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
