"""One step of a build: a kustomization, a Flux Kustomization or a post-renderer."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from rewriters.repository.file import File, object_nodes
from rewriters.text import Node, Source
from rewriters.text.apply import outermost

PATCH_FIELDS = ("patchesStrategicMerge", "patches", "patchesJson6902")
RESOURCE_FIELDS = ("resources", "bases", "components")

# kustomize tries anything like an address as one, even where a folder of that name exists.
_REMOTE = re.compile(
    r"(?i)^(git::|[^/]*@|[^/]*:|(github|gitlab)\.com|bitbucket\.org)|://|\?|\.git/"
)


@dataclass(frozen=True, eq=False)
class Patch:
    layer: "Layer"
    field: str
    entry: Node
    target: Node | None
    path: str | None  # of its file, if it has one
    source: Source | None  # None if it is missing, unreadable, or written as plain data
    documents: list[Node] | None  # None if it is missing or unreadable

    @property
    def bodies(self) -> list[Node]:
        """The partial objects of a merge patch."""
        mappings = (document for document in self.documents or () if document.is_mapping)
        return [node for root in mappings for node in list(object_nodes(root)) or [root]]

    @property
    def operations(self) -> list[Node]:
        """The operations of a JSON patch."""
        return [op for root in self.documents or () if root.is_sequence for op in root.children]


class Layer:
    def __init__(self, file: File, node: Node | None, files: Mapping[str, File]) -> None:
        self.file, self.files = file, files
        self.node = node  # holds the fields; None if the file cannot be read
        self.folder = posixpath.dirname(file.path)
        self.bases: list[Layer] = []
        self.resources: list[str] = []
        self.settings: list[Node] = []  # the documents of its configurations and transformers
        self.reads = {file.path}
        self.hermetic = node is not None
        self.is_complete = node is not None  # whether every object of its own can be seen

    @property
    def is_kustomization(self) -> bool:
        return self.node is None or self.node.parent is None

    @property
    def is_flux(self) -> bool:
        return self.node is not None and self.node.key == "spec"

    @cached_property
    def is_component(self) -> bool:
        return self.text("kind") == "Component"

    @property
    def components(self) -> list["Layer"]:
        return [base for base in self.bases if base.is_component]

    @property
    def has_affix(self) -> bool:
        return bool(self.text("namePrefix") or self.text("nameSuffix"))

    def items(self, field: str) -> list[Node]:
        return list(self.node.items_at(field)) if self.node else []

    def text(self, field: str) -> str:
        return self.node.text_at(field) if self.node else ""

    def keys_of(self, *path: str) -> set[str]:
        mapping = self.node.at(*path) if self.node else None
        return set(mapping.entries()) if mapping else set()

    @cached_property
    def selector_labels(self) -> set[str]:
        """The labels that it writes into selectors."""
        entries = (e for e in self.items("labels") if e.text_at("includeSelectors") == "true")
        return self.keys_of("commonLabels").union(*map(_label_keys, entries))

    @cached_property
    def labels(self) -> set[str]:
        return self.keys_of("commonLabels").union(*map(_label_keys, self.items("labels")))

    def locate(self, reference: str) -> str | None:
        """Note that the build reads this, and give its path if it lies in the repository."""
        path = posixpath.normpath(posixpath.join(self.folder, reference))
        if _REMOTE.search(reference) or path.startswith("/") or f"{path}/".startswith("../"):
            self.hermetic = False
            return None
        path = "" if path == "." else path
        self.reads.add(path)
        return path

    @cached_property
    def patches(self) -> list[Patch]:
        patches = [self._patch(field, e) for field in PATCH_FIELDS for e in self.items(field)]
        for document in self.settings:
            if document.text_at("kind").startswith("Patch"):
                entries = document.items_at("paths") or [document]
                patches += (self._patch("transformers", entry) for entry in entries)
        return patches

    def patches_in(self, field: str) -> list[Patch]:
        return [patch for patch in self.patches if patch.field == field]

    @cached_property
    def replacements(self) -> list[Node]:
        entries = self.items("replacements")
        entries += (entry for node in self.settings for entry in node.items_at("replacements"))
        return [replacement for entry in entries for replacement in self._replacements(entry)]

    def _replacements(self, entry: Node) -> Iterator[Node]:
        if not entry.text_at("path"):
            yield entry
        elif file := self.files.get(self.locate(entry.text_at("path")) or ""):
            for document in file.documents:
                yield from document.children if document.is_sequence else [document]

    def _patch(self, field: str, entry: Node) -> Patch:
        target = entry.get("target")
        target = target if target and target.is_mapping else None
        inline = entry.get("patch") or entry.get("jsonOp") or entry.get("patches")
        reference = entry.text_at("path")
        if entry.is_scalar:
            inline, reference = (entry, "") if is_inline(entry) else (None, entry.value)
        elif field == "patchesStrategicMerge":
            inline, reference, target = entry, "", None
        if reference:
            path = self.locate(reference)
            source = self.files[path].source if path and path in self.files else None
        elif inline and not inline.is_scalar:
            return Patch(self, field, entry, target, None, None, [inline])
        else:
            outcome = self.files[outermost(inline).source.path].embedded(inline) if inline else None
            path, source = None, outcome if isinstance(outcome, Source) else None
        documents = source.documents if source and not source.template else None
        return Patch(self, field, entry, target, path, source, documents)


def pointer_steps(pointer: str) -> list[str]:
    """The steps of a JSON pointer, with `*` for each place in a list."""
    steps = (step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:])
    return ["*" if step == "-" or step.isdigit() else step for step in steps]


def is_inline(entry: Node) -> bool:
    """Whether a string in a list of files is YAML rather than a path."""
    return "\n" in entry.value.strip() or ": " in entry.value or entry.value.startswith("{")


def _label_keys(entry: Node) -> set[str]:
    pairs = entry.get("pairs")
    return set(pairs.entries()) if pairs else set()
