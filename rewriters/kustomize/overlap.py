"""Whether two patches may touch the same field of the same object, so that their order counts."""

from collections.abc import Iterator, Sequence
from itertools import product

from rewriters.kustomize.layers import Patch, pointer_steps
from rewriters.kustomize.selectors import Selector, is_literal
from rewriters.text import Node

_IDENTITY = (["apiVersion"], ["kind"], ["metadata", "name"], ["metadata", "namespace"])


def first_overlap(patches: Sequence[Patch], others: Sequence[Patch]) -> str:
    """The path of a field that both lists may touch, or ""."""
    theirs = [reach for patch in others for reach in _reach(patch)]
    own = (reach for patch in patches for reach in _reach(patch))
    for (selector, paths), (other, other_paths) in product(own, theirs):
        names = ((selector.kind, other.kind), (selector.name, other.name))
        if any(is_literal(a) and is_literal(b) and a != b for a, b in names):
            continue
        for path, other_path in product(paths, other_paths):
            if all(a == b for a, b in zip(path, other_path, strict=False)):
                return ".".join(max(path, other_path)) or "the whole object"
    return ""


def _reach(patch: Patch) -> Iterator[tuple[Selector, list[list[str]]]]:
    target = Selector(patch.layer, patch.target or patch.entry)
    if patch.documents is None:
        yield target, [[]]
    if patch.operations:
        pointers = (op.text_at(key) for op in patch.operations for key in ("path", "from"))
        yield target, [pointer_steps(pointer) for pointer in pointers if pointer]
    for body in patch.bodies:
        selector = target if patch.target else Selector(patch.layer, body, is_header=True)
        yield selector, [path for path in _leaves(body) if path not in _IDENTITY]


def _leaves(node: Node) -> Iterator[list[str]]:
    """A list counts as one field."""
    entries = node.entries()
    if not entries or "$patch" in entries:
        yield []
        return
    for key, child in entries.items():
        yield from ([key, *rest] for rest in _leaves(child))
