"""Times the loss and gradient of a fovea model in JAX: learn_peers.py scan|diffrax MODEL SERIES.

Prints JSON: processor seconds without compilation, the loss, and the norm of dE/dT.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import diffrax
import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)

Array = Any
Parameters = dict[str, Array]
Field = Callable[[Parameters, Array, Array], Array]
SECONDS_OF_REPEATS = 3.0


def load_network(network: dict[str, Any]) -> tuple[Parameters, Field]:
    """One input and one output, and for a sparse T the same fan-in everywhere."""
    neurons = network["neurons"]
    names = "input_weights biases decays gains readout feedthrough offsets initial_state"
    parameters = {name: jnp.array(np.array(network[name])) for name in names.split()}
    parameters["weights"] = jnp.array(np.reshape(network["weights"], (neurons, -1)))
    sparse = "sources" in network
    sources = np.reshape(network["sources"], (neurons, -1)).astype(np.int32) if sparse else None

    def field(p: Parameters, u: Array, x: Array) -> Array:
        heard = (p["weights"] * u[0][sources]).sum(1)[None] if sparse else u @ p["weights"].T
        drive = heard + x[:, None] * p["input_weights"] + p["biases"]
        return jnp.tanh(p["gains"] * drive) - p["decays"] * u

    # Without recomputation the sparse case would store ten gigabytes of gathered states.
    return parameters, jax.checkpoint(field) if sparse else field


def run_scan(field: Field, p: Parameters, u0: Array, inputs: Array, h: float) -> Array:
    def step(u: Array, ends: tuple[Array, Array]) -> tuple[Array, Array]:
        middle = (ends[0] + ends[1]) / 2
        k1 = field(p, u, ends[0])
        k2 = field(p, u + h / 2 * k1, middle)
        k3 = field(p, u + h / 2 * k2, middle)
        k4 = field(p, u + h * k3, ends[1])
        u = u + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
        return u, u @ p["readout"]

    later = jax.lax.scan(step, u0, (inputs[:-1], inputs[1:]))[1]
    return jnp.concatenate([(u0 @ p["readout"])[None], later])


def classical_rk4() -> Any:
    tableau = diffrax.ButcherTableau(
        c=np.array([0.5, 0.5, 1.0]),
        b_sol=np.array([1, 2, 2, 1]) / 6,
        b_error=np.zeros(4),
        a_lower=(np.array([0.5]), np.array([0.0, 0.5]), np.array([0.0, 0.0, 1.0])),
    )
    members = {
        "tableau": tableau,
        "interpolation_cls": diffrax.ThirdOrderHermitePolynomialInterpolation.from_k,
        "order": lambda self, terms: 4,
    }
    return type("ClassicalRk4", (diffrax.AbstractERK,), members)()


def run_diffrax(field: Field, p: Parameters, u0: Array, inputs: Array, h: float) -> Array:
    steps = len(inputs) - 1

    def rate(t: Array, u: Array, args: Parameters) -> Array:
        row = jnp.clip(jnp.floor(t / h).astype(int), 0, steps - 1)
        return field(args, u, inputs[row] + (t / h - row) * (inputs[row + 1] - inputs[row]))

    return diffrax.diffeqsolve(
        diffrax.ODETerm(rate),
        classical_rk4(),
        0.0,
        h * steps,
        None,
        u0,
        args=p,
        stepsize_controller=diffrax.StepTo(h * np.arange(steps + 1)),
        saveat=diffrax.SaveAt(t0=True, steps=True, fn=lambda t, u, args: u @ args["readout"]),
        max_steps=steps,
        adjoint=diffrax.RecursiveCheckpointAdjoint(checkpoints=steps),  # Its fastest setting.
    ).ys


def main() -> None:
    peer, model_path, series_path = sys.argv[1:]
    with open(model_path) as file:
        model = json.load(file)
    parameters, field = load_network(model["networks"][0])
    table = np.genfromtxt(series_path, delimiter=",", names=True)
    trials = int((table["t"] == 0).sum())
    inputs, targets = (jnp.array(table[name].reshape(trials, -1).T) for name in ("u", "y"))
    run = run_scan if peer == "scan" else run_diffrax

    def loss(p: Parameters) -> Array:
        u0 = jnp.tile(p["initial_state"], (trials, 1))
        states = run(field, p, u0, inputs, model["time"]["interval"])
        return ((states + p["feedthrough"] * inputs + p["offsets"] - targets) ** 2).sum() / 2

    compiled = jax.jit(jax.value_and_grad(loss)).lower(parameters).compile()
    times: list[float] = []
    while sum(times) < SECONDS_OF_REPEATS and len(times) < 200:
        start = time.process_time()
        value, gradient = jax.block_until_ready(compiled(parameters))
        times.append(time.process_time() - start)
    norm = float(jnp.linalg.norm(gradient["weights"]))
    print(json.dumps({"seconds": min(times), "loss": float(value), "norm": norm}))


if __name__ == "__main__":
    main()
