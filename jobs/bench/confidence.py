"""Compare the confidence that `fovea match` gives with how often it is right, as Markdown."""

import argparse
import json
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean

from confidence_pairs import SECTIONS, Draw, Family
from program import read_rows

SURE = 0.95
GAP = 0.05


@dataclass
class Tally:
    """Whether each judged row is right, and its confidence, over all draws."""

    rows: list[tuple[bool, float]] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    worst: float = 1
    called_unrelated: int = 0

    def cell(self) -> str:
        sure = [float(right) for right, confidence in self.rows if confidence >= SURE]
        accuracy, confidence = (mean(map(float, column)) for column in zip(*self.rows, strict=True))
        shares = [accuracy, confidence, *([mean(sure)] if sure else [])]
        text = "/".join(f"{share:.2f}".strip("0").rstrip(".") or "0" for share in shares)
        text += "u" if self.called_unrelated else ""
        misses = abs(accuracy - confidence) > GAP or (sure and mean(sure) < SURE)
        return f"**{text}**" if misses else text


def pair_folder(args: argparse.Namespace, family: Family, number: int) -> Path:
    """The draw, which is made on first use and kept."""
    folder: Path = args.work / re.sub(r"\W+", "-", f"{family.name} {number}")
    if not (folder / "truth.csv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        family.make(Draw(folder, number, args.fovea, args.shared / "data"))
    return folder


def add_draw(args: argparse.Namespace, family: Family, number: int, effort: str, to: Tally) -> None:
    pair = pair_folder(args, family, number)
    matches, report = pair / "matches.csv", pair / "report.json"
    graphs = [min(pair.glob(f"{side}.edges*"), default=pair / f"{side}.csv") for side in "ab"]
    options = [*family.options.format(pair=pair).split(), *shlex.split(args.options)]
    command = [args.fovea, "match", *graphs, *options, "--effort", effort, "--seed", number]
    command += ["-o", matches, "--report", report, "--quiet"]
    done = subprocess.run(list(map(str, command)), stderr=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{family.name}: {done.stderr}")

    answer = {row["a"]: row for row in read_rows(matches)}
    truth = {row["a"]: row["b"] for row in read_rows(pair / "truth.csv")}
    if family.judges_all_rows or not truth:
        truth = {a: truth.get(a, "no partner") for a in answer}
    rows = [(answer[a]["b"] == b, float(answer[a]["confidence"])) for a, b in truth.items()]
    facts = json.loads(report.read_text())
    to.rows += rows
    to.worst = min(to.worst, mean(float(right) for right, _ in rows))
    to.seconds.append(facts["seconds"]["solve"])
    to.called_unrelated += facts["unrelated"]


def run_family(args: argparse.Namespace, family: Family) -> list[str]:
    """A cell for each effort. Standard error gets the time and the worst draw."""
    cells = []
    for effort in args.efforts:
        tally = Tally()
        draws = min(family.draws, args.high_draws if effort == "high" else args.draws)
        for number in range(1, draws + 1):
            add_draw(args, family, number + args.skip, effort, tally)
        details = f"{mean(tally.seconds):.2f} s, worst of {draws}: {tally.worst:.3f}"
        print(f"{family.name}, {effort}: {details}", file=sys.stderr)
        cells.append(tally.cell())
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(prog="jobs/bench-confidence.sh", description=__doc__)
    add = parser.add_argument
    efforts = ["fast", "normal", "high"]
    add("shared", type=Path, help="the folder that holds data/")
    add("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    add("--only", default="", metavar="PATTERN", help="run the families whose name matches")
    add("--efforts", nargs="+", choices=efforts, default=efforts)
    add("--draws", type=int, default=32, help="of a family, at most")
    add("--high-draws", type=int, default=1, help="the same, at high effort")
    add("--skip", type=int, default=0, help="draws to pass over, to see fresh ones")
    add("--options", default="", help="for fovea match, as in --options='--top 3'")
    add("--fovea", type=Path, required=True, help=argparse.SUPPRESS)
    add("--work", type=Path, required=True, help="where pairs are kept (default build/bench)")
    args = parser.parse_args()
    if not (args.shared / "data/pairs").is_dir():
        parser.error(f"{args.shared} has no data/pairs")
    print(f"| family | {' | '.join(args.efforts)} |\n|---{'|--:' * len(args.efforts)}|")
    for section in args.sections:
        for family in SECTIONS[section]:
            if re.search(args.only, family.name):
                print(f"| {family.name} | {' | '.join(run_family(args, family))} |", flush=True)


if __name__ == "__main__":
    main()
