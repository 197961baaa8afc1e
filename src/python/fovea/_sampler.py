"""`relax` for dimod."""

import operator
from types import SimpleNamespace
from typing import Any

import dimod
import numpy as np

from ._energy import relax
from ._job import options

_PARAMETERS = ("seed", "effort", "time_limit", "sweeps", "replicas", "target", "quiet")


class Sampler(dimod.Sampler):  # type: ignore[misc, unused-ignore]
    """A dimod sampler. Each read is the best state of one run of `fovea.relax`."""

    @property
    def parameters(self) -> dict[str, list[str]]:
        known = [name for name in _PARAMETERS if name in options("relax")]
        return {name: [] for name in ("num_reads", "workers", *known)}

    @property
    def properties(self) -> dict[str, Any]:
        return {}

    def sample(self, bqm: Any, num_reads: int = 1, **parameters: Any) -> Any:
        """Reads take the seeds from `seed` on, and share `time_limit`."""
        parameters = self.remove_unknown_kwargs(**parameters)
        if operator.index(num_reads) < 1:
            raise ValueError(f"num_reads must be at least 1, found {num_reads}")
        variables = list(bqm.variables)
        states = np.empty((num_reads if variables else 0, len(variables)), np.int8)
        if variables:
            linear, (rows, columns, weights), _ = bqm.to_numpy_vectors(variables)
            own = np.arange(len(variables))
            terms = SimpleNamespace(
                edge_index=[np.r_[own, rows], np.r_[own, columns]],
                edge_weight=np.r_[linear, weights],
            )
            kind = "ising" if bqm.vartype is dimod.SPIN else "qubo"
            if parameters.get("time_limit") is not None:
                parameters["time_limit"] /= num_reads
            seed = parameters.pop("seed", None)
            for read in range(num_reads):
                parameters["seed"] = read + (1 if seed is None else seed)
                states[read] = relax(terms, kind, **parameters).state
        return dimod.SampleSet.from_samples_bqm((states, variables), bqm)
