"""What the speed table runs.

In a command, @KIND/FILE is an input of speed_inputs.py at the row's size, and {n} is that size.
"""

from dataclasses import dataclass

from speed_inputs import SHAPES

IN_CPP = ("program", "mpirun", "library")
EVERY_WAY = (*IN_CPP, "python")
BOTH_WAYS = ("program", "mpirun")


@dataclass
class Row:
    name: str
    command: str
    size: int  # the smallest; the others are 10 and 100 times that
    unit: str
    ways: tuple[str, ...] = ("program",)
    python: str = ""  # the same job, on the files in sys.argv


def variants(command: str, size: int, unit: str, *options: str) -> list[Row]:
    """A row for each option, which is named without its files."""
    return [
        Row(
            "`" + " ".join(word for word in option.split() if word[0] not in "@{") + "`",
            f"{command} {option}",
            size,
            unit,
        )
        for option in options
    ]


MATCH = "match @pair/a.edges @pair/b.edges"
TYPED = "match @typed/a.edges @typed/b.edges"
SCORE = "score @pair/a.edges @pair/b.edges @pair/truth.csv"
QAP = "qap @qap/q.dat --effort fast"
CUT = "relax @torus/cut.txt --as maxcut"
CUT_IN_PYTHON = "fovea.relax(sys.argv[1], 'maxcut')"
HOPFIELD = "relax @hopfield/T.mtx --as hopfield --bias @hopfield/h.csv"
IMAGE = "relax @image/noisy.pgm"
COLUMNS = "--inputs u --outputs y"
LEARN = f"learn @rows/s.csv {COLUMNS}"
IN_PYTHON = "fovea.learn(sys.argv[1], inputs='u', outputs='y', effort='fast')"
WIDE = "learn @outputs/s.csv --inputs u --outputs {names}"
DENSE = f"learn @dense/s.csv {COLUMNS} --neurons {{side}}"
THIN = f"learn @sparse/s.csv {COLUMNS} --neurons {{n}} --fan-in 8"
WARM = "predict @trials/m.json @trials/s.csv --trial trial --warm-up 10"
BRIEFLY = "--starts 2 --iterations 4"
GRADIENT = "gradient @rows/m.json @rows/s.csv"
SPARSE = "gradient @sparse/m.json @sparse/s.csv"
LATTICE = "generate energy --size {side}x{side}"
SHAPE_UNITS = {"wheel": "spokes", "triangles": "triangles"}

TABLES = {
    "match": [
        Row("`match`", MATCH, 2000, "nodes", EVERY_WAY, "fovea.match(*sys.argv[1:])"),
        *variants(
            MATCH, 2000, "nodes",
            "--effort fast", "--effort high", "--top 5", "--directed", "--seeds @pair/seeds.csv",
            "--prior @pair/prior.csv", "--attributes @pair/a.csv @pair/b.csv",
            "--start @pair/truth.csv", "--objective overlap", "--attention all",
            "--attention jumping", "--window 25%", "--control neural",
            "--checkpoint {scratch}/saved", "--solutions 3", "--names",
        ),
        Row("types and seeds", f"{TYPED} --seeds @typed/seeds.csv", 500, "nodes", BOTH_WAYS),
        Row("types and vectors", f"{TYPED} --attributes @typed/*.attributes.csv", 500, "nodes"),
        Row("three graphs", f"{MATCH} @pair/a.edges", 1000, "nodes"),
        *variants(
            "match @weighted/a.edges @weighted/b.edges", 2000, "nodes",
            "--objective likelihood", "--objective min-weight", "--objective product",
        ),
    ],
    "qap": [
        Row("`qap`", QAP, 400, "entries", EVERY_WAY, "fovea.qap(sys.argv[1], effort='fast')"),
        *variants(QAP, 400, "entries", "--replicas 4"),
        Row("`--effort normal`", "qap @qap/q.dat", 36, "entries"),
    ],
    "info and score": [
        Row("`info`", "info @pair/a.edges", 10_000, "nodes", IN_CPP),
        Row("`score`", SCORE, 10_000, "nodes", EVERY_WAY, "fovea.score(*sys.argv[1:])"),
        *variants(SCORE, 10_000, "nodes", "--truth @pair/truth.csv"),
    ],
    "relax: discrete problems": [
        Row("max-cut of a torus", CUT, 10_000, "spins", EVERY_WAY, CUT_IN_PYTHON),
        *variants(CUT, 10_000, "spins", "--effort fast"),
        Row("sparse QUBO, fast", "relax @qubo/x.qubo --effort fast", 10_000, "bits", BOTH_WAYS),
        Row("3D Ising, fast", "relax @ising/spins.coo --effort fast", 10_000, "spins"),
        *variants(
            f"{CUT} --sweeps 64", 10_000, "spins",
            "--replicas 16", "--dynamics thermal", "--dynamics inertial", "--dynamics hopfield",
            "--attention jumping", "--checkpoint {scratch}/saved",
        ),
    ],
    "relax: Hopfield energies and images": [
        Row("Hopfield grid", HOPFIELD, 10_000, "neurons", BOTH_WAYS),
        *variants(
            HOPFIELD, 2500, "neurons",
            "--effort high", "--attention all", "--attention independent", "--attention rolling",
            "--window 256", "--control neural", "--benefit gradient", "--dwell 4",
            "--neuron logistic", "--trace {scratch}/trace.csv", "--frames {scratch}/frames",
        ),
        *variants(
            HOPFIELD, 400, "neurons",
            "--dynamics flat", "--dynamics descent", "-ts_type rk", "-ts_type beuler",
        ),
        Row("denoising", IMAGE, 10_000, "pixels", BOTH_WAYS),
        Row("inpainting", f"{IMAGE} --mask @image/mask.pgm", 10_000, "pixels"),
    ],
    "learn": [
        Row("`learn --effort fast`", f"{LEARN} --effort fast", 1000, "rows", EVERY_WAY, IN_PYTHON),
        *variants(
            f"{LEARN} {BRIEFLY}", 1000, "rows",
            "--optimizer lm", "--optimizer lbfgs", "--optimizer adam", "--optimizer descent",
            "--gradient forward-adjoint", "--activation identity", "--substeps 2",
            "--check-gradient", "--checkpoint {scratch}/saved",
        ),
        *variants(f"{LEARN} {BRIEFLY}", 100, "rows", "--forcing 2", "--form paper"),
        *variants(f"{LEARN} {BRIEFLY}", 2000, "rows", "--online"),
        Row("`--trial`", f"learn @trials/s.csv {COLUMNS} --trial trial {BRIEFLY}", 50, "trials"),
        Row("`--outputs`", f"{WIDE} --neurons 16 --optimizer lbfgs {BRIEFLY}", 10, "outputs"),
        Row("`--neurons`", f"{DENSE} {BRIEFLY}", 2500, "weights"),
        Row("`--fan-in 8`", f"{THIN} --starts 1 --iterations 4", 500, "neurons", BOTH_WAYS),
    ],
    "predict and gradient": [
        Row("`predict`", "predict @rows/m.json @rows/s.csv", 10_000, "rows", IN_CPP),
        Row("`predict --warm-up 10`", WARM, 50, "trials"),
        Row("`predict`, sparse", "predict @sparse/m.json @sparse/s.csv", 1000, "neurons"),
        Row("`gradient`", GRADIENT, 10_000, "rows", IN_CPP),
        *variants(
            GRADIENT, 10_000, "rows",
            "--gradient forward-adjoint", "--gradient sensitivity", "--memory-budget 10",
        ),
        *variants(GRADIENT, 1000, "rows", "--check-gradient", "-ts_type rk"),
        Row("`gradient`, dense", "gradient @dense/m.json @dense/s.csv", 10_000, "weights"),
        Row("`gradient`, sparse", SPARSE, 1000, "neurons", BOTH_WAYS),
        *variants(SPARSE, 1000, "neurons", "--attention jumping"),
    ],
    "generate, plot and scaling": [
        Row("`generate pair`", "generate pair --nodes {n}", 10_000, "nodes", BOTH_WAYS),
        *variants(
            "generate pair --nodes {n}", 3000, "nodes",
            "--model er", "--model small-world", "--model mesh", "--model regular", "--weighted",
            "--node-noise 0.1",
        ),
        *variants("generate pair", 2000, "nodes", "--from @pair/a.edges"),
        Row("`generate energy`", LATTICE, 40_000, "spins", BOTH_WAYS),
        *variants("generate energy --size {n}", 40_000, "spins", "--model random"),
        Row("`generate series`", "generate series --steps {n}", 10_000, "rows", BOTH_WAYS),
        *variants("generate series --steps 20", 500, "trials", "--trials {n}"),
        *variants("generate series --steps 50 --neurons {n}", 1000, "neurons", "--fan-in 8"),
        Row("`plot`", "plot @reports/run-{n}.json", 2, "ranks"),
        Row("`scaling`", "scaling @reports/*.json", 2, "reports"),
    ],
    "Awkward shapes for info, score and relax": [
        Row(
            f"{name}, {shape}", command.replace("@", f"@{shape}/"),
            10_000, SHAPE_UNITS.get(shape, "edges"),
        )
        for name, command in (
            ("`info`", "info @g.edges"),
            ("`score`", "score @g.edges @g.edges @same.csv"),
            ("max-cut", "relax @g.edges --as maxcut"),
            ("Hopfield", "relax @g.edges --as hopfield --bias @h.csv --temperature 8"),
        )
        for shape in SHAPES
    ],
}  # fmt: skip
