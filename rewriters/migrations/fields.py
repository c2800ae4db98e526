"""Reads an object's fields for a conversion, and refuses what is ill-typed or not known yet."""

import re
from collections.abc import Iterator, Sequence

from rewriters.model.findings import code
from rewriters.text import Node, ytt
from rewriters.text.actions import Action
from rewriters.text.layout import head_of
from rewriters.text.nodes import Kind
from rewriters.workspace.fixes import NeedsPersonError

LAST_INDENT = re.compile(r"\|\s*(n?)indent\s+(\d+)\s*\}\}\Z")
_LATE_LISTS = {"paths": "Ingress", "rules": "Ingress", "metrics": "HorizontalPodAutoscaler"}
VERSION_TEST = re.compile(r"(?i)Capabilities|semverCompare|apiVersion|isStable|\.supports")


class UnclearError(NeedsPersonError):
    """The object cannot be understood, so it is not even known to need a change."""


def computed(node: Node, key: str = "") -> UnclearError:
    path = ".".join(filter(None, (node.path(), key)))
    return UnclearError(
        f"What the template writes at {code(path or 'the top')} depends on its values or helpers. "
        "Convert it by hand and compare with `helm template`."
    )


def is_computed(node: Node) -> bool:
    template = node.source.template
    return template.is_computed(node) if template else ytt.is_computed(node)


def is_conditional(node: Node) -> bool:
    """Whether it may be absent, or null, where its parent is rendered."""
    template = node.source.template
    if template is None:
        return ytt.is_conditional(node)
    return template.is_conditional(node) or template.may_be_empty(node)


def depends_on_version(node: Node) -> bool:
    """Whether it is written for some releases only, so that its author has seen to it."""
    template = node.source.template
    if not (template and node.parent):
        return False
    from rewriters.migrations.conditions import conditions_of  # a plain manifest need not load it

    arms = template.branch_of(node)[len(template.branch_of(node.parent)) :]
    return any(VERSION_TEST.search(action.text) for action in conditions_of(arms))


def copies_of(node: Node, key: str) -> list[Node]:
    """The entry under this key or, in a template, that of each arm."""
    template = node.source.template
    copies = [child for child in node.children if child.key == key]
    branches = {template.branch_of(copy) for copy in copies} if template else ()
    if len(branches) == len(copies) > 1 and not any(map(depends_on_version, copies)):
        return copies
    return [found] if (found := entry(node, key)) else []


def entry(node: Node | None, key: str) -> Node | None:
    """The entry under this key, null or not."""
    if node is None:
        return None
    found = node.get(key)
    copies = sum(child.key == key for child in node.children) if found else 0
    if (copies > 1 and node.source.template) or (not found and is_computed(node)):
        raise computed(node, key)
    # Where a part of the object is left out, the action that writes at its top may take its place.
    may_be_replaced = found and node.parent is None and is_computed(node) and is_conditional(found)
    if found and (may_be_replaced or depends_on_version(found)):
        raise computed(found)
    if copies > 1:
        raise UnclearError(f"The key {code(key)} is repeated. Remove the repeat first.")
    return found


def field(node: Node | None, key: str, kind: Kind) -> Node | None:
    """The value under this key, or None if it is absent or null."""
    found = entry(node, key)
    return found and of_kind(found, kind)


def of_kind(node: Node, kind: Kind) -> Node | None:
    if node.is_scalar and is_computed(node) and (kind is not Kind.SCALAR or node.is_null):
        raise computed(node)
    if node.is_null:
        return None
    if node.kind is not kind:
        raise UnclearError(
            f"{code(node.path())} is {node.kind.value} where {kind.value} belongs. Mend that first."
        )
    return node


def mapping(node: Node | None, *keys: str) -> Node | None:
    for key in keys:
        node = field(node, key, Kind.MAPPING)
    return node


def scalar(node: Node | None, key: str) -> Node | None:
    return field(node, key, Kind.SCALAR)


def literal(node: Node | None, key: str) -> str:
    """The text under this key, which must be known now; "" if it is absent or null."""
    found = scalar(node, key)
    if found and (is_computed(found) or is_conditional(found)):
        raise computed(found)
    return found.value if found else ""


def items(node: Node | None, key: str) -> Sequence[Node]:
    found = field(node, key, Kind.SEQUENCE)
    if found and is_computed(found):
        raise computed(found)
    return found.children if found else ()


def mappings_at(node: Node, steps: Sequence[str]) -> Iterator[Node]:
    """The mappings at a path, in which `*` stands for each item of a list."""
    if steps[:1] == ["*"] and item_writers(node):
        for item in node.children:
            yield from mappings_at(item, steps[1:])
        return
    found = of_kind(node, Kind.SEQUENCE if steps[:1] == ["*"] else Kind.MAPPING)
    if found is None:
        return
    if not steps:
        yield found
    elif steps[0] == "*":
        if is_computed(found):
            raise computed(found)
        for item in found.children:
            yield from mappings_at(item, steps[1:])
    else:
        for child in copies_of(found, steps[0]):
            yield from mappings_at(child, steps[1:])


def item_writers(node: Node) -> list[Action]:
    """The actions that add whole items to one of the lists that are converted as they render."""
    template = node.source.template
    owner = template and node.parent and node.parent.parent and _LATE_LISTS.get(node.key)
    if not (template and owner and (node.is_null or node.is_block_collection)):
        return []
    if not any(each.text_at("kind") == owner for each in node.lineage()):
        return []
    writers = template.writers_of(node)
    columns = {action.indentation for action in writers}
    columns |= {node.source.place(head_of(item))[1] - 1 for item in node.children}
    is_list = len(columns) == 1 and (columns.pop() or 0) >= node.column - 1 and not node.is_mapping
    is_whole = all(writes_whole_lines(a, node) and _is_between_items(a, node) for a in writers)
    return writers if is_list and is_whole else []


def _is_between_items(action: Action, items: Node) -> bool:
    """Or else it may finish one that is half written."""
    above = [item for item in items.children if item.start < action.start]
    *_, last = above[-1].walk() if above else [None]
    return last is None or (
        last.end <= action.start and not (last.is_null and not is_computed(last))
    )


def writes_whole_lines(action: Action, node: Node) -> bool:
    last = LAST_INDENT.search(action.text)
    is_at_margin = node.source.place(action.start)[1] == 1 and not action.trims_before
    return bool(last and (last[1] or is_at_margin))


def anything_at(node: Node, steps: Sequence[str]) -> Iterator[Node]:
    """Like `mappings_at`, but for any value, and passing over whatever has another shape."""
    if not steps:
        yield node
        return
    children = node.children if steps[0] == "*" else filter(None, [node.get(steps[0])])
    for child in children:
        yield from anything_at(child, steps[1:])


def steps_of(pattern: str) -> list[str]:
    return pattern.split("/") if pattern else []
