"""Ranks on this machine for one call: the side that launches them, and as a script their own.

They share a private folder with the caller. Rank 0 keeps a file of progress there, and cancels the
run when its standard input ends, as it does if the caller gives up or dies.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path

from . import _core
from ._request import Content, Reply, Request
from ._runtime import (
    LAUNCHER,
    PROGRESS_SECONDS,
    Progress,
    mpi_environment,
    run_here,
    start,
)


def _launch(folder: Path, workers: int) -> "subprocess.Popen[bytes]":
    is_crowded = workers > len(os.sched_getaffinity(0))
    environment = {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_mpi_yield_when_idle": str(int(is_crowded)),
        "OPENBLAS_NUM_THREADS": "1",
        **mpi_environment(),
        **os.environ,
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
    }
    command = ["bash", str(Path(__file__).with_name("one-host.sh")), str(LAUNCHER)]
    # Unbound, since other calls may be using the first cores too.
    command += ["--oversubscribe", "--bind-to", "none", "-n", str(workers)]
    with (folder / "errors").open("wb") as errors:
        return subprocess.Popen(
            [*command, sys.executable, "-m", __name__, str(folder)],
            env=environment,
            stdin=subprocess.PIPE,
            stderr=errors,
            start_new_session=True,  # Ctrl-C would give the ranks no time to save.
        )


def _wait(launcher: "subprocess.Popen[bytes]", folder: Path, progress: Progress) -> None:
    waiter = threading.Thread(target=launcher.wait, daemon=True)
    waiter.start()
    while waiter.is_alive():
        waiter.join(PROGRESS_SECONDS)
        with contextlib.suppress(FileNotFoundError, ValueError):  # Not there yet, or half written.
            fraction, phase, _ = (folder / "progress").read_text().split("\n")
            progress(phase, float(fraction))


def run_on_workers(
    request: Request, contents: Mapping[str, Content], workers: int, progress: Progress
) -> Reply:
    with tempfile.TemporaryDirectory(prefix="fovea-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        for file, value in (("request", request), ("contents", contents)):
            with (folder / file).open("wb") as out:
                pickle.dump(value, out, pickle.HIGHEST_PROTOCOL)
        launcher = _launch(folder, workers)
        assert launcher.stdin is not None
        try:
            with launcher.stdin:
                _wait(launcher, folder, progress)
        finally:
            try:
                if "checkpoint" in request.settings:
                    launcher.wait()
            finally:
                launcher.terminate()
        if launcher.returncode != 0:
            errors = (folder / "errors").read_text(errors="replace").strip()
            raise RuntimeError(f"the workers ended with status {launcher.returncode}:\n{errors}")
        reply: Reply | BaseException = pickle.loads((folder / "reply").read_bytes())
    if isinstance(reply, BaseException):
        raise reply
    return reply


def _work(folder: Path) -> None:
    start(with_world=True)
    comm, rank = _core.world()
    watch = _core.Watch()

    def cancel_at_end_of_input() -> None:
        os.read(0, 1)
        watch.cancel()

    def show(phase: str, fraction: float) -> None:
        if rank == 0:
            with contextlib.suppress(OSError):
                (folder / "progress").write_text(f"{fraction}\n{phase}\n")

    request = pickle.loads((folder / "request").read_bytes())
    contents = {}
    if rank == 0:
        threading.Thread(target=cancel_at_end_of_input, daemon=True).start()
        with (folder / "contents").open("rb") as file:
            contents = pickle.load(file)
    reply: Reply | BaseException
    try:
        reply = run_here(request, contents, comm, show, watch)
    except BaseException as error:  # noqa: BLE001 - the caller raises it
        reply = error
    if rank == 0:
        with (folder / "reply").open("wb") as out:
            pickle.dump(reply, out, pickle.HIGHEST_PROTOCOL)


if __name__ == "__main__":
    try:
        _work(Path(sys.argv[1]))
    except BaseException:  # noqa: BLE001
        # Finalising MPI at exit would wait for ranks that wait for this one.
        sys.excepthook(*sys.exc_info())
        os._exit(1)
