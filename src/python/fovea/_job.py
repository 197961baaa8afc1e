"""From a function's keywords to a command's options."""

import difflib
import functools
import numbers
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._request import Content, Request
from ._tables import is_path, table_of

RESULT = "<result>"
REPORT = "<report>"
_WITHHELD = {
    "output": "call the result's save()",
    "report": "see the result's report",
    "dump-config": "see fovea.options()",
}


class Option(NamedTuple):
    help: str
    choices: list[str]
    default: list[str]
    words: int
    role: str


@functools.cache
def _declared(command: str) -> dict[str, Option]:
    return {option[0]: Option(*option[1:]) for option in _core.options(command)}


def options(command: str) -> dict[str, str]:
    """The keywords of "match", "score", "qap", "relax", "learn" or "predict", with their help."""
    return {
        name.replace("-", "_"): option.help
        + (f"; one of {', '.join(option.choices)}" if option.choices else "")
        + (f" (default {','.join(option.default)})" if option.default else "")
        for name, option in _declared(command).items()
        if name not in _WITHHELD
    }


def _word(keyword: str, option: Option, value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return ("no", "yes")[bool(value)] if option.choices else str(bool(value)).lower()
    if is_path(value):
        return os.fsdecode(value)
    if isinstance(value, numbers.Real):
        return str(value)
    if isinstance(value, list | tuple | np.ndarray) and np.ndim(value) == 1:
        return ",".join(_word(keyword, option, item) for item in value) or "none"
    raise TypeError(f"{keyword}= takes text or numbers, not {type(value).__name__}")


class Job:
    """A request in the making, with the contents of its files in memory."""

    def __init__(self, command: str) -> None:
        self.request = Request(command)
        self.contents: dict[str, Content] = {}
        self.quiet = False
        self.capture("output", RESULT)
        if "report" in _declared(command):
            self.capture("report", REPORT)

    def capture(self, option: str, name: str) -> None:
        self.request.settings[option] = [name]
        self.request.outputs.append(name)

    def store(self, label: str, source: Any) -> str:
        """The path under which the command finds a file, or a Content."""
        if not isinstance(source, Content):
            return os.fsdecode(source)
        name = f"<{label}>"
        self.contents[name] = source
        self.request.inputs.append(name)
        return name

    def add_file(self, label: str, source: Any) -> str:
        self.request.files.append(self.store(label, source))
        return self.request.files[-1]

    def set_files(self, keyword: str, *sources: Any) -> None:
        self._option(keyword)
        labels = (
            [keyword] if len(sources) == 1 else [f"{keyword}[{k}]" for k in range(len(sources))]
        )
        self.request.settings[keyword.replace("_", "-")] = [*map(self.store, labels, sources)]

    def set_options(self, keywords: Mapping[str, Any]) -> None:
        """None leaves an option as it is."""
        for keyword, value in keywords.items():
            if keyword == "petsc":
                self._set_petsc(value or {})
                continue
            option = self._option(keyword)
            if value is None:
                continue
            if keyword == "quiet":
                self.quiet = bool(value)
            elif option.role == "input":
                sources = value if option.words > 1 else [value]
                self.set_files(keyword, *(table_of(source, keyword) for source in sources))
            else:
                self.request.settings[keyword.replace("_", "-")] = [_word(keyword, option, value)]

    def _set_petsc(self, settings: Any) -> None:
        if not isinstance(settings, Mapping):
            raise TypeError('petsc= takes a dict, such as {"ts_type": "rk"}')
        for name, value in settings.items():
            word = "" if value is None or value is True else str(value)
            self.request.petsc["-" + str(name).lstrip("-")] = word

    def _option(self, keyword: str) -> Option:
        command = self.request.command
        name = keyword.replace("_", "-")
        if name in _WITHHELD:
            raise TypeError(f"{command}() has no {keyword}=; {_WITHHELD[name]}")
        if name not in _declared(command):
            close = difflib.get_close_matches(keyword, options(command), n=1)
            hint = f"; did you mean {close[0]}=?" if close else ""
            raise TypeError(f"{command}() got an unexpected keyword argument {keyword!r}{hint}")
        return _declared(command)[name]
