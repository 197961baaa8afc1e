"""The program `fovea`, as pip installs it."""

import os
import signal
import sys

from . import _core
from ._runtime import mpi_environment


def main() -> int:
    os.environ.update(mpi_environment() | dict(os.environ))
    for number in (signal.SIGINT, signal.SIGPIPE):  # Python has changed both.
        signal.signal(number, signal.SIG_DFL)
    return _core.program([os.fsencode(word) for word in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
