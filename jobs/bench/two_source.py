"""Match graphs from two sources and print a Markdown table, or fit the field's default weights."""

import argparse
import re
import resource
from pathlib import Path
from statistics import mean

from program import Fovea, Report, heading, parse, read_rows, row

SURE = 0.95
CASES = [
    ("dbp-zh-en", "seeds"),
    ("dbp-zh-en", "seeds, labels"),
    ("dbp-zh-en", "labels"),
    ("dbp-zh-en", "nothing"),
    ("srprs-de-en", "seeds"),
    ("srprs-de-en", "labels"),
    ("srprs-de-en", "nothing"),
    ("foursquare-twitter", "seeds"),
    ("phone-email", "seeds"),
    ("acm-dblp", "seeds"),
    ("acm-dblp", "seeds, attributes"),
    ("cora", "attributes"),
    ("flickr-myspace", "seeds, prior"),
    ("flickr-myspace", "prior"),
    ("stereo", "attributes"),
    ("proteins", "prior"),
]
# Default weights serve where growth has taken without seeds and the graphs are no copies.
TEACHERS = ["dbp-zh-en", "srprs-de-en", "acm-dblp"]
GENERATED_TEACHER = "--nodes 15000 --degree 8 --directed --noise 0.4 --types 100 --known 4000 --seed 7"
WEIGHT_COUNTS = {"link": 34, "two_hop": 5, "shape": 10, "profile": 2}


def match(fovea: Fovea, folder: Path, given: str) -> Report:
    def files(pattern: str) -> list[Path]:
        return sorted(folder.glob(pattern))

    words: list[object] = [*files("[ab].edges")] or [*files("[ab].csv"), "--directed"]
    options = {
        "seeds": ["--seeds", folder / "seeds.csv"],
        "labels": ["--attributes", *files("[ab].labels.csv")],
        "attributes": ["--attributes", *files("[ab].attributes.*")],
        "prior": ["--prior", *files("prior.*")],
        "nothing": [],
    }
    for kind in given.split(", "):
        words += options[kind]
    return fovea.solve("match", *words, "--top", 10, output="matches.csv")


def judge(matches: Path, truth: Path) -> list[float]:
    """Hits@1, the one-to-one accuracy, the mean confidence, and the share of sure rows that is right."""
    candidates: dict[str, list[dict[str, str]]] = {}
    for one in read_rows(matches):
        candidates.setdefault(one["a"], []).append(one)
    rows = [(candidates[one["a"]], one["b"]) for one in read_rows(truth)]
    likeliest = [
        max(found, key=lambda one: float(one["confidence"]))["b"] == b for found, b in rows
    ]
    partners = [(found[0]["b"] == b, float(found[0]["confidence"])) for found, b in rows]
    sure = [right for right, confidence in partners if confidence >= SURE]
    return [mean(likeliest), *map(mean, zip(*partners, strict=True)), mean(sure or [float("nan")])]


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def print_table(fovea: Fovea, pairs: Path, only: str) -> None:
    heading(
        "pair",
        "given",
        "Hits@1",
        "one to one",
        "mean confidence",
        f"right at {SURE}",
        "S3",
        "seconds",
    )
    for name, given in CASES:
        if not re.search(only, f"{name} {given}"):
            continue
        start = processor_seconds()
        report = match(fovea, pairs / name, given)
        seconds = processor_seconds() - start
        figures = [*judge(fovea.work / "matches.csv", pairs / name / "truth.csv"), report["s3"]]
        row(name, given, *(f"{figure:.3f}" for figure in figures), f"{seconds:.1f}")


def print_weights(fovea: Fovea, pairs: Path) -> None:
    """Each weight's mean over the pairs that have its feature. It uses their seeds, not their truth."""
    generated = fovea.work / "teacher"
    fovea.run("generate", "pair", *GENERATED_TEACHER.split(), "-o", generated)
    folders = [*(pairs / name for name in TEACHERS), generated]
    fits = [match(fovea, folder, "seeds")["field_weights"] for folder in folders]
    weights = (mean(fit[k] for fit in fits if k < len(fit)) for k in range(max(map(len, fits))))
    print("#pragma once\n\n// Written by jobs/fit-weights.sh, from the seeds of a generated pair and of")
    print("//", ", ".join(TEACHERS))
    print("\n#include <array>\n\nnamespace fovea::matching::fitted {\n")
    for name, count in WEIGHT_COUNTS.items():
        values = ", ".join(f"{next(weights):.3f}F" for _ in range(count))
        print(f"inline constexpr std::array<float, {count}> {name}_weights{{{values}}};")
    print("\n}  // namespace fovea::matching::fitted")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/two-source")
    parser.add_argument("--only", default="", metavar="PATTERN", help="run the rows that match")
    parser.add_argument("--weights", action="store_true", help="print default_weights.hpp")
    fovea, args = parse(parser)
    if args.weights:
        print_weights(fovea, args.shared / "data/two-source")
    else:
        print_table(fovea, args.shared / "data/two-source", args.only)


if __name__ == "__main__":
    main()
