"""A call from start to end: alone, on workers, or on the caller's ranks."""

import contextlib
import operator
import os
import pickle
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

from . import _core
from ._job import Job
from ._request import Reply
from ._result import Result
from ._runtime import Progress, run_here, start

T = TypeVar("T")
# Fills a job, and returns what turns the reply into the result.
Prepare = Callable[[Job], Callable[[Reply], T]]

_SECONDS_WITHOUT_BAR = 1
_WORKERS_ON_ANY_MACHINE = 16


@contextlib.contextmanager
def _progress_bar(job: Job) -> Iterator[Progress]:
    """Shows long work on a terminal or in a notebook, if tqdm is installed."""
    due = time.monotonic() + _SECONDS_WITHOUT_BAR
    bar: Any = None

    def show(phase: str, fraction: float) -> None:
        nonlocal bar, due
        if job.quiet or time.monotonic() < due:
            return
        if bar is None:
            try:
                from tqdm.auto import tqdm
            except ImportError:
                due = float("inf")
                return
            bar = tqdm(total=1, leave=False, bar_format="{l_bar}{bar}| {elapsed}")
        bar.n = fraction
        bar.set_description(f"{job.request.command} {phase}".strip())

    try:
        yield show
    finally:
        if bar is not None:
            bar.close()


def _conclude(job: Job, finish: Callable[[Reply], T], reply: Reply) -> T:
    for line in reply.warnings:
        warnings.warn(line, stacklevel=4)
    if job.request.settings.get("dry-run") == ["true"]:
        return cast(T, Result(reply))
    return finish(reply)


def _from_first_rank(comm: Any, make: Callable[[], T]) -> T:
    """Gives all ranks what `make` returns or raises on rank 0."""
    if comm.rank != 0:
        value, error = pickle.loads(comm.bcast(None))
        if error is not None:
            raise error
        return cast(T, value)
    try:
        value = make()
        message = pickle.dumps((value, None))
    except BaseException as error:
        # The exception itself may not survive pickling.
        kinds = (TypeError, ValueError, KeyboardInterrupt)
        kind = next((kind for kind in kinds if isinstance(error, kind)), RuntimeError)
        comm.bcast(pickle.dumps((None, kind(str(error)))))
        raise
    comm.bcast(message)
    return value


def _solve_together(command: str, prepare: Prepare[T], comm: Any) -> T:
    if not hasattr(comm, "py2f") or not hasattr(comm, "Is_inter"):
        raise TypeError(f"comm= takes an mpi4py communicator, not {type(comm).__name__}")
    if not _core.has_mpi():
        raise ValueError("mpi4py has not started the MPI library that fovea was built with")
    if not comm or comm.Is_inter():
        raise ValueError("comm= takes a communicator within one group of ranks")
    start()
    job = Job(command)
    finishers = []

    def make_request() -> Any:
        finishers.append(prepare(job))
        return job.request

    request = _from_first_rank(comm, make_request)
    # Open MPI 5 would move an unfinished line of standard error to standard output.
    job.quiet |= comm.rank != 0 or not os.isatty(2)
    with _progress_bar(job) as progress:
        reply = run_here(request, job.contents, comm.py2f(), progress, _core.Watch())
    return _from_first_rank(comm, lambda: _conclude(job, finishers[0], reply))


def solve(command: str, prepare: Prepare[T], workers: int, comm: Any) -> T:
    most_workers = max(_WORKERS_ON_ANY_MACHINE, os.cpu_count() or 1)
    if not 1 <= operator.index(workers) <= most_workers:
        raise ValueError(f"workers= must be between 1 and {most_workers}, found {workers}")
    if comm is not None:
        if workers > 1:
            raise ValueError("give workers= or comm=, not both")
        return _solve_together(command, prepare, comm)
    job = Job(command)
    finish = prepare(job)
    with _progress_bar(job) as progress:
        if workers > 1:
            from ._workers import run_on_workers

            reply = run_on_workers(job.request, job.contents, workers, progress)
        else:
            start()
            reply = run_here(job.request, job.contents, None, progress, _core.Watch())
    return _conclude(job, finish, reply)
