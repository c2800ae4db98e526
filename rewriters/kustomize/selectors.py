"""Which objects a patch's header, a target or a replacement's selector picks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from rewriters.kustomize.graph import Graph
from rewriters.kustomize.layers import Layer
from rewriters.repository.file import Object
from rewriters.text import Node
from rewriters.text.edits import Edit, Set

_LITERAL = re.compile(r"[\w.:/-]+")
# Python's matcher, unlike Go's, can take for ever on these.
_RISKY = re.compile(r"\)[*+{]|([*+?{][^*+?{]*){4}")
_MOST_AFFIXES = 6


@dataclass(frozen=True, eq=False)
class Selector:
    """Errs on the side of matching: namespaces and labels are not compared."""

    layer: Layer
    node: Node
    is_header: bool = False

    @cached_property
    def name(self) -> str:
        return self.node.text_at(*(("metadata", "name") if self.is_header else ("name",)))

    @cached_property
    def kind(self) -> str:
        return self.node.text_at("kind")

    @property
    def names_one_object(self) -> bool:
        return self.is_header or is_literal(self.name)

    def fits(self, api_version: str, kind: str) -> bool:
        if not (self.kind == kind if self.is_header else matches(self.kind, kind)):
            return False
        if exact := self.node.text_at("apiVersion"):
            return exact == api_version
        group, _, version = api_version.rpartition("/")
        own_group, own_version = self.node.text_at("group"), self.node.text_at("version")
        return matches(own_group, group) and matches(own_version, version)

    def named(self, objects: list[Object], graph: Graph) -> list[Object]:
        """Those of its kind and name, whatever their version."""
        return [
            found
            for found in objects
            if (self.kind == found.kind or (not self.is_header and matches(self.kind, found.kind)))
            and any(map(self._is_name, names_at(found, self.layer, graph)))
        ]

    def follow(self, api_version: str) -> list[Edit]:
        """Edits that make it fit this version."""
        group, _, version = api_version.rpartition("/")
        wanted = {"apiVersion": api_version, "group": group, "version": version}
        return [
            Set(node, value)
            for key, value in wanted.items()
            if (node := self.node.get(key)) and not matches(node.value, value)
        ]

    def _is_name(self, name: str) -> bool:
        return self.name == name or (not self.is_header and matches(self.name, name))


def is_literal(pattern: str) -> bool:
    return bool(_LITERAL.fullmatch(pattern))


def matches(pattern: str, text: str) -> bool:
    """As kustomize does: empty matches all, and the rest is an anchored regular expression."""
    if not pattern or is_literal(pattern):
        return pattern in ("", text)
    try:
        return bool(_RISKY.search(pattern) or re.fullmatch(pattern, text))
    except re.error:
        return True


def names_at(found: Object, layer: Layer, graph: Graph) -> Iterator[str]:
    """The names that an object may go by in a layer, with the prefixes and suffixes on its way."""
    yield found.name
    affixing = graph.affixing_inputs(layer)
    if not affixing:
        return
    on_the_way = [other for other in graph.above(found.path) if other in affixing]
    on_the_way = on_the_way[:_MOST_AFFIXES]
    for count in range(1, len(on_the_way) + 1):
        for layers in combinations(on_the_way, count):
            name = found.name
            for other in layers:
                name = other.text("namePrefix") + name + other.text("nameSuffix")
            yield name


def objects_reaching(layer: Layer, graph: Graph) -> list[Object]:
    paths = dict.fromkeys(path for other in graph.inputs_of(layer) for path in other.resources)
    return [found for path in paths for found in graph.files[path].objects]
