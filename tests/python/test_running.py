"""Processes, threads and signals."""

from concurrent.futures import ThreadPoolExecutor

import fovea
import numpy as np
import pytest

# Without the interruption, this would outlast the test's timeout.
ENDLESS = """
import os, signal, threading, fovea, numpy as np
matrices = np.random.default_rng(1).integers(99, size=(2, 40, 40))
def interrupt(*_):
    os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
"""


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_saves_and_the_next_call_goes_on(script, workers):
    # The thread that interrupts also shows that the solver has released the GIL.
    code = f"""{ENDLESS}
def when_saved():
    while not os.path.exists("saved"):
        threading.Event().wait(0.05)
    interrupt()
threading.Thread(target=when_saved).start()
try:
    fovea.qap(*matrices, time_limit=1e4, workers={workers}, checkpoint="saved", checkpoint_every=0)
except KeyboardInterrupt:
    print(fovea.qap(*matrices, time_limit=0.1, checkpoint="saved").report["resumed"])
"""
    assert script(code) == "True\n"


@pytest.mark.parametrize("workers", [1, 2])
def test_long_work_shows_a_bar_and_ctrl_c_ends_it(script, workers):
    code = f"""{ENDLESS}
import io, sys
class Screen(io.StringIO):
    def write(self, text):
        if "qap" in text and not self.getvalue():
            super().write(text)
            interrupt()
sys.stderr = Screen()
try:
    fovea.qap(*matrices, time_limit=1e4, workers={workers})
except KeyboardInterrupt:
    print("%" in sys.stderr.getvalue(), fovea.qap(np.eye(2), np.eye(2)).cost)
"""
    assert script(code) == "True 2.0\n"


def test_a_communicator_shares_the_work_the_result_and_the_errors(script):
    code = """
from mpi4py import MPI
import fovea, networkx as nx
world = MPI.COMM_WORLD
a, b = (nx.random_labeled_tree(50, seed=seed) for seed in (1, 2))
alone = fovea.match(a, b)
together = fovea.match(*((a, b) if world.rank == 0 else (None, None)), comm=world)
assert together.report["ranks"] == 3 and together.to_dict() == alone.to_dict()
part = world.Split(world.rank // 2)
assert fovea.match(a, b, comm=part).report["ranks"] == part.size
caught = 0
for graph, options in [(7, {}), (a, {"seeds": {99: 0}}), ("absent", {}), (a, {"effort": "x"})]:
    try:
        fovea.match(graph, b, comm=world, **options)
    except (TypeError, ValueError):
        caught += 1
caught = world.gather(caught)
if world.rank == 0:
    print(caught)
"""
    assert script(code, ranks=3) == "[4, 4, 4]\n"


def test_threads_take_turns(pair):
    with ThreadPoolExecutor(3) as pool:
        results = [*pool.map(lambda seed: fovea.match(*pair.rows, seed=seed), range(6))]
    assert all(np.array_equal(result.partner, pair.truth) for result in results)


def test_forked_children_solve_too(script):
    code = """
import multiprocessing, fovea, numpy as np
def cost(size):
    return fovea.qap(np.eye(size), np.eye(size)).cost
cost(2)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(cost, [3, 4]), cost(5))
"""
    assert script(code) == "[3.0, 4.0] 5.0\n"


def test_only_numpy_is_needed_and_no_port_is_opened(script):
    code = """
import os, sys, fovea
fovea.match([(0, 1), (1, 2)], [(0, 1), (1, 2)])
links = [os.path.realpath(f"/proc/self/fd/{name}") for name in os.listdir("/proc/self/fd")]
tcp = {line.split()[9] for line in open("/proc/net/tcp") if line.split()[1].startswith("00000000")}
print([link for link in links if link.partition("socket:[")[2][:-1] in tcp])
print({"scipy", "pandas", "networkx", "dimod", "mpi4py"} & set(sys.modules))
"""
    assert script(code) == "[]\nset()\n"


def test_petsc_options_last_for_one_call(pair):
    with pytest.warns(UserWarning, match="-no_such_thing"):
        fovea.match(*pair.rows, petsc={"no_such_thing": 1})
    assert "-no_such_thing" not in fovea.match(*pair.rows).report["options"]
    assert "time_limit" in fovea.options("match")
