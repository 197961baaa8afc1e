"""MPI in this process, and the thread that solves while the caller's thread stays awake."""

import atexit
import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from pathlib import Path

from . import _core
from ._request import Content, Reply, Request

LAUNCHER = Path(os.path.normpath(Path(__file__).parent / _core.launcher))
PROGRESS_SECONDS = 0.1
# How long Ctrl-C waits for a run to stop, unless it has a checkpoint to write.
_PATIENCE_SECONDS = 0.25

Progress = Callable[[str, float], None]

_turn = threading.Lock()  # Neither MPI nor PETSc may be called from two threads at once.
_starter: int | None = None


def _renew_turn() -> None:
    global _turn
    _turn = threading.Lock()


os.register_at_fork(after_in_child=_renew_turn)


def mpi_environment() -> dict[str, str]:
    """Defaults. Open MPI aborts without a home, and the wheel's must be told where pip put it."""
    is_from_pip = not os.path.isabs(_core.launcher)
    return {"HOME": "/"} | ({"OPAL_PREFIX": str(LAUNCHER.parents[1])} if is_from_pip else {})


def _finish() -> None:
    if os.getpid() == _starter and _turn.acquire(blocking=False):
        _core.finish()


def start(with_world: bool = False) -> None:
    global _starter
    with _turn:
        if _starter is not None:
            return
        added = {k: v for k, v in mpi_environment().items() if k not in os.environ}
        os.environ.update(added)
        try:
            _core.start(with_world)
        finally:
            for name in added:
                del os.environ[name]
        _starter = os.getpid()
        atexit.register(_finish)


def write_file(path: str, content: bytes) -> None:
    start()
    with _turn:
        _core.write_file(path, content)


def read_model(path: str) -> bytes:
    start()
    with _turn:
        return _core.read_model(path)


def run_here(
    request: Request,
    contents: Mapping[str, Content],
    comm: int | None,
    progress: Progress,
    watch: _core.Watch,
) -> Reply:
    """Runs a request on this rank of `comm`, which is a Fortran handle; alone without one."""
    outcome: Future[Reply] = Future()
    ended = threading.Event()

    def work() -> None:
        try:
            with _turn:
                outcome.set_result(Reply(*_core.run(request, contents, comm, watch)))
        except BaseException as error:  # noqa: BLE001 - the caller's thread raises it
            outcome.set_exception(error)
        ended.set()

    thread = threading.Thread(target=work, name="fovea")
    try:
        thread.start()
        while not ended.wait(PROGRESS_SECONDS):
            progress(*watch.progress())
    except BaseException:
        # Reading cannot be cut short. The thread then ends by itself, and the next call waits.
        watch.cancel()
        must_wait = comm is not None or "checkpoint" in request.settings
        if thread.ident is not None:
            ended.wait(None if must_wait else _PATIENCE_SECONDS)
        raise
    return outcome.result()
