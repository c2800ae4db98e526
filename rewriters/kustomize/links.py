"""Everything in a build that names objects by version or reaches into their fields."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from rewriters.kustomize.graph import Graph
from rewriters.kustomize.layers import Layer
from rewriters.kustomize.selectors import Selector
from rewriters.text import Node


@dataclass(eq=False)
class Link:
    """A patch, or another user of objects. A patch file that several layers use is one link."""

    node: Node
    selectors: list[Selector]
    body: Node | None = None  # of a merge patch
    operations: list[Node] = field(default_factory=list)  # of a JSON patch
    field_paths: list[Node] = field(default_factory=list)
    separator: str = "."  # of the field paths
    is_unreadable: bool = False


def links_in(graph: Graph) -> list[Link]:
    links: dict[Node, Link] = {}
    for layer in graph.layers:
        for link in [*_patches(layer), *_replacements(layer), *_field_specs(layer, graph)]:
            if links.setdefault(link.node, link) is not link:
                links[link.node].selectors += link.selectors
    return list(links.values())


def _patches(layer: Layer) -> Iterator[Link]:
    for patch in layer.patches:
        target = Selector(layer, patch.target) if patch.target else None
        if patch.documents is None:
            if target or patch.path in layer.files:
                yield Link(
                    patch.entry, [target or Selector(layer, patch.entry)], is_unreadable=True
                )
        elif target and patch.operations:
            yield Link(patch.documents[0], [target], operations=patch.operations)
        for body in patch.bodies:
            yield Link(body, [target or Selector(layer, body, is_header=True)], body=body)


def _replacements(layer: Layer) -> Iterator[Link]:
    def link(selector: Node | None, *paths: Node | None) -> list[Link]:
        if not (selector and selector.is_mapping):
            return []
        return [Link(selector, [Selector(layer, selector)], field_paths=[*filter(None, paths)])]

    for variable in layer.items("vars"):
        paths = (variable.at("fieldref", key) for key in ("fieldpath", "fieldPath"))
        yield from link(variable.get("objref"), *paths)
    for replacement in layer.replacements:
        yield from link(replacement.get("source"), replacement.at("source", "fieldPath"))
        for target in replacement.items_at("targets"):
            yield from link(target.get("select"), *target.items_at("fieldPaths"))
            for rejected in target.items_at("reject"):
                yield from link(rejected)


def _field_specs(layer: Layer, graph: Graph) -> Iterator[Link]:
    """A configuration also holds for every overlay above the layer that names it."""
    for document in layer.settings:
        if document.text_at("kind").startswith(("Patch", "Replacement")):
            continue
        users = [layer] if document.get("kind") else graph.users_of(layer)
        for node in document.walk():
            path = node.get("path")
            is_listed = node.parent is not None and node.parent.is_sequence
            if is_listed and (path or node.get("fieldSpecs")):
                selectors = [Selector(user, node) for user in users]
                yield Link(node, selectors, field_paths=[path] if path else [], separator="/")
