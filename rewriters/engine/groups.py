"""A group of files whose fixes cannot affect any other, with all else that its outcome rests on."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from rewriters.graph.deliveries import Deliveries
from rewriters.model.doubts import Doubt
from rewriters.model.findings import Finding, Target
from rewriters.model.options import Options

if TYPE_CHECKING:
    from rewriters.repository.definitions import Definition
    from rewriters.repository.file import File
    from rewriters.rules.unserved_kind import Use


class Scope(IntEnum):
    OUTSIDE = 0  # read only if a fix depends on it
    REPORTED = 1
    EDITED = 2


class Note(NamedTuple):
    """What the rest of the repository says about one file."""

    is_stray: bool = False  # beside or below a kustomization, but named by none
    lock: str = ""
    targets: tuple[Target, ...] = ()  # where they are not the usual ones
    clusters: tuple[str, ...] = ()
    doubts: tuple[int, ...] = ()  # by place in `Common.doubts`, those that are unusual for it
    scope: Scope = Scope.EDITED


class Common(NamedTuple):
    """What it says about every file."""

    targets: tuple[Target, ...]
    doubts: tuple[tuple[Doubt, bool], ...]  # each with whether it usually applies
    in_use: tuple[tuple[str, str, tuple[str, ...]], ...]  # apiVersion, kind, clusters
    uses_flux: bool
    options: Options = Options()  # without what `Note.scope` says
    sample: Target | None = None  # the release in a sample, where nothing else shows one


class Survey(NamedTuple):
    groups: list[dict[str, int]]  # by path, the place of its note
    notes: list[Note]
    common: Common
    placed: list[str]  # the files whose own folder counts: layers, and those of charts
    ingress_classes: frozenset[str]
    with_definitions: list[str]
    deliveries: Deliveries
    listing: tuple[Target, ...]
    warnings: list[tuple[str, str]]  # each with the path that it is about, if any


class Group(NamedTuple):
    files: dict[str, "File"]
    notes: dict[str, Note]

    @property
    def size(self) -> int:
        return sum(len(file.data) for file in self.files.values())

    @property
    def cost(self) -> int:
        """In bytes of YAML. Each file has a price of its own."""
        return self.size + 2000 * len(self.files)


@dataclass
class Outcome:
    findings: list[Finding] = field(default_factory=list)
    changed: dict[str, bytes] = field(default_factory=dict)
    uses: list["Use"] = field(default_factory=list)
    definitions: list["Definition"] = field(default_factory=list)
    new_lines: dict[str, dict[str, int]] = field(
        default_factory=dict
    )  # of uses, by path and subject
    is_repeatable: bool = True  # not if it ran out of time or memory
