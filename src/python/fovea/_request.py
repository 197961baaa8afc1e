"""What passes between Python and a command, in this process or on workers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ._core import Column

if TYPE_CHECKING:
    from numpy.typing import NDArray

Array: TypeAlias = "NDArray[Any]"
Cells: TypeAlias = "list[str] | Array"  # An array is of int64 or float64.


class Table(NamedTuple):
    header: list[str]
    columns: Sequence[Cells] | Sequence[Column]


class GraphArrays(NamedTuple):
    """As fovea::GraphArrays: rows (offsets, targets) or edges (sources, targets)."""

    nodes: int
    targets: Array
    offsets: Array | None = None
    sources: Array | None = None
    weights: Array | None = None
    types: Array | None = None
    type_names: list[str] | None = None
    names: list[str] | None = None
    directed: bool | None = None


Content: TypeAlias = bytes | Table | GraphArrays


@dataclass
class Request:
    """A command line, in which some paths are the names of files in memory."""

    command: str
    files: list[str] = field(default_factory=list)
    settings: dict[str, list[str]] = field(default_factory=dict)
    petsc: dict[str, str] = field(default_factory=dict)
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    named: list[str] = field(default_factory=list)  # Graphs whose nodes' names are wanted.


class Reply(NamedTuple):
    outputs: dict[str, bytes]
    names: dict[str, Column]
    notes: list[str]
    warnings: list[str]
