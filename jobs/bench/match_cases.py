"""The pairs that jobs/bench-match.sh runs, section by section."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    """`source` is a folder of data/pairs, or arguments for `fovea generate pair`.

    In `source` and `options`, {graphs} stands for data/graphs and {pair} for the pair's folder.
    """

    name: str
    source: str
    options: str = ""
    ranks: int = 1
    peers: bool = True  # whether they can read the pair, and would be asked the same question


def real(name: str) -> Case:
    return Case(name, name)


def thinned(name: str, percent: int = 10) -> Case:
    source = f"--from {{graphs}}/{name}.edges --one-sided --noise {percent / 100}"
    return Case(f"{name}-{percent:02}", source)


def exact(model: str, degree: int = 3) -> Case:
    return Case(model, f"--model {model} --nodes 10000 --degree {degree} --noise 0")


SEEDS = "--seeds {pair}/seeds.csv"
MILLION = "--model power-law --nodes 1000000"

SECTIONS = {
    "main": [
        *map(real, ["yeast05", "yeast15", "yeast25", "highschool80", "voles80", "voles90"]),
        *map(thinned, ["arenas", "netscience", "euroroad", "power", "facebook", "astroph"]),
        *map(thinned, ["enron", "github", "deezer-hu"]),
        thinned("4elt", 5),
        real("acm-dblp"),
        Case(
            "acm-dblp with attributes",
            "acm-dblp",
            "--attributes {pair}/a.attrs.csv {pair}/b.attrs.csv",
            peers=False,
        ),
        *(Case(name, name, "--directed") for name in ["celegans-herm", "celegans-male", "maggot"]),
    ],
    "hard": [
        Case("mesh 5000", "--model mesh --nodes 5000"),
        Case("power", "--from {graphs}/power.edges"),
        Case("euroroad", "--from {graphs}/euroroad.edges"),
        Case("4elt, 5% lost", "--from {graphs}/4elt.edges --noise 0.05"),
        Case("4elt", "--from {graphs}/4elt.edges"),
        Case("small-world 5000", "--model small-world --nodes 5000"),
        Case("er 10^4, 15% lost", "--model er --nodes 10000 --noise 0.15"),
        Case("er 2000, degree 100", "--model er --nodes 2000 --degree 100"),
        Case("arenas-60", "--from {graphs}/arenas.edges --one-sided --noise 0.6"),
        Case(
            "facebook, 30% of nodes lost",
            "--from {graphs}/facebook.edges --noise 0 --node-noise 0.3",
        ),
    ],
    "generated": [
        Case("power-law 10^4", "--model power-law --nodes 10000"),
        Case("power-law 10^5, fast", "--model power-law --nodes 100000", "--effort fast"),
        Case("power-law 10^5", "--model power-law --nodes 100000"),
        Case("power-law 10^5, 25% lost", "--model power-law --nodes 100000 --noise 0.25"),
        Case("er 10^4, 5% lost", "--model er --nodes 10000 --noise 0.05"),
        Case("er 10^5, 100 seeds", "--model er --nodes 100000 --known 100", SEEDS),
        Case("er 10^5", "--model er --nodes 100000"),
    ],
    "large": [
        Case("power-law 10^6, fast", MILLION, "--effort fast"),
        Case("power-law 10^6, fast, 2 ranks", MILLION, "--effort fast", ranks=2, peers=False),
        Case("power-law 10^6", MILLION, peers=False),
        Case("er 10^6, 30 seeds", "--model er --nodes 1000000 --known 30", SEEDS),
        Case(
            "connectome, min-weight, 2 ranks",
            "--model connectome",
            "--objective min-weight",
            ranks=2,
            peers=False,
        ),
    ],
    "copies": [
        *map(exact, ["tree", "path", "star", "grid", "regular", "components"]),
        *(thinned(name, 0) for name in ["power", "facebook", "enron"]),
    ],
}
