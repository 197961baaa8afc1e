"""Graph matching, quadratic assignment, max-cut and QUBO, and learning dynamics.

Each function runs the command of the `fovea` program that has its name, on data in memory or in
files. Its keywords are that command's options with underscores, which `options` lists, and:

workers
    How many processes of this machine share the work.
comm
    An mpi4py communicator. All its ranks make the call, rank 0's arguments count, and all get the
    result or the exception.
petsc
    PETSc's options, as in `{"ts_type": "rk"}`.
quiet
    Show no progress bar.

Bad input raises ValueError or TypeError. Guesses about the input are warnings.
"""

import importlib
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._assignment import Assignment as Assignment
    from ._assignment import qap as qap
    from ._assignment import quadratic_assignment as quadratic_assignment
    from ._energy import Relaxation as Relaxation
    from ._energy import relax as relax
    from ._job import options as options
    from ._learning import Model as Model
    from ._learning import Prediction as Prediction
    from ._learning import learn as learn
    from ._matches import Grouping as Grouping
    from ._matches import Matching as Matching
    from ._matching import match as match
    from ._matching import score as score
    from ._result import Result as Result
    from ._sampler import Sampler as Sampler

    __version__: str

# Or a library that Open MPI loads would take SIGHUP for its own, and outlive the terminal.
os.environ.setdefault("UCX_DEBUG_SIGNO", "0")

# Loaded on first use, so that the program and the workers start without NumPy, and only Sampler
# needs dimod.
_HOMES = {
    "Assignment": "_assignment",
    "qap": "_assignment",
    "quadratic_assignment": "_assignment",
    "Relaxation": "_energy",
    "relax": "_energy",
    "options": "_job",
    "Model": "_learning",
    "Prediction": "_learning",
    "learn": "_learning",
    "Grouping": "_matches",
    "Matching": "_matches",
    "match": "_matching",
    "score": "_matching",
    "Result": "_result",
    "Sampler": "_sampler",
    "__version__": "_core",
}

if not TYPE_CHECKING:
    __all__ = [name for name in _HOMES if name not in ("Sampler", "__version__")]

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'fovea' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"fovea.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted(__all__)
