"""Sorts a file's edits by the node that they change, for the writer and the check alike."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from rewriters.text.edits import (
    AsText,
    Edit,
    Insert,
    Moved,
    Remove,
    Rename,
    Reword,
    Set,
    UneditableError,
    Value,
)
from rewriters.text.nodes import Node
from rewriters.text.scalars import Scalar


class Slot(NamedTuple):
    """An entry or, without a key, an item of the result."""

    key: str | None
    value: Value


class Plan:
    def __init__(self, edits: Iterable[Edit]) -> None:
        self.values: dict[Node, Scalar] = {}
        self.keys: dict[Node, str] = {}
        self.gone: set[Node] = set()  # no longer in the old place
        self.carried: set[Node] = set()  # gone, to stand elsewhere
        self.notes: dict[Node, str] = {}
        self.before: dict[Node, list[Slot]] = defaultdict(list)
        self.after: dict[Node, list[Slot]] = defaultdict(list)
        self.appended: dict[Node, list[Slot]] = defaultdict(list)
        self.inserted: dict[Node, list[Value]] = defaultdict(list)  # by collection
        self.rewordings: dict[Node, list[Reword]] = defaultdict(list)
        self.reshaped: set[Node] = set()  # collections that gain or lose children
        self.touched: set[Node] = set()  # nodes whose value reads differently
        for edit in {_identity(edit): edit for edit in _at_anchors(edits)}.values():
            self._add(edit)

    def slots(self, collection: Node) -> list[Slot]:
        slots: list[Slot] = []
        for child in collection.children:
            slots += self.before.get(child, ())
            if child not in self.gone:
                slots.append(Slot(self.key_of(child), Moved(child)))
            slots += self.after.get(child, ())
        return slots + self.appended.get(collection, [])

    def is_emptied(self, collection: Node) -> bool:
        only_loses = collection in self.reshaped and collection not in self.inserted
        return only_loses and self.gone.issuperset(collection.children)

    def key_of(self, node: Node) -> str | None:
        return self.keys.get(node, node.key) if node.parent and node.parent.is_mapping else None

    def _add(self, edit: Edit) -> None:
        node = edit.node
        match edit:
            case Set():
                if not node.is_scalar or self.values.setdefault(node, edit.value) != edit.value:
                    raise UneditableError("one value would have to change in two ways")
                self._touch(node)
            case Rename():
                self.keys[node] = edit.key
                self._touch(node.parent)
            case Remove():
                self._take(node)
                if edit.note:
                    self.notes[node] = edit.note
            case Insert():
                self._insert(edit)
            case Reword():
                self.rewordings[node].append(edit)

    def _insert(self, edit: Insert) -> None:
        slot = Slot(edit.key, edit.value)
        if edit.before and edit.before.parent is edit.node:
            self.before[edit.before].append(slot)
        elif edit.after and edit.after.parent is edit.node:
            self.after[edit.after].append(slot)
        else:
            self.appended[edit.node].append(slot)
        self.inserted[edit.node].append(edit.value)
        self.reshaped.add(edit.node)
        self._touch(edit.node)
        for part in taken_parts(edit.value):
            self.carried.add(part.node)
            self._take(part.node)

    def _take(self, node: Node) -> None:
        assert node.parent
        self.gone.add(node)
        self.reshaped.add(node.parent)
        self._touch(node.parent)

    def _touch(self, node: Node | None) -> None:
        while node and node not in self.touched:
            self.touched.add(node)
            node = node.parent


def slots_of(value: Value) -> list[Slot] | None:
    """The children of a new mapping or list, or None for any other value."""
    if isinstance(value, Mapping):
        return [Slot(key, child) for key, child in value.items()]
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [Slot(None, child) for child in value]
    return None


def taken_parts(value: Value) -> Iterator[Moved | AsText]:
    if isinstance(value, Moved | AsText):
        yield value
    for slot in slots_of(value) or ():
        yield from taken_parts(slot.value)


def unfit_for_sharing(edits: Sequence[Edit]) -> list[Edit]:
    """The edits that would reach, through an alias, a user that did not ask for them."""

    @cache
    def users(node: Node | None, key: str | None = None) -> int:
        """The ways to reach the node or, given a key, to reach that entry of it."""
        if node is None:
            return 1
        count = users(node.parent, node.key)
        for alias in node.source.aliases.get(node, ()):
            if not alias.is_merge:
                count += users(alias, key)
            elif not _is_overridden(alias, key):
                count += users(alias.parent, key)
        return count

    def is_unfit(edit: Edit) -> bool:
        if isinstance(edit, Rename | Remove):
            needed = users(edit.node.parent)
        elif isinstance(edit, Insert):
            losers = (part.node.parent for part in taken_parts(edit.value))
            needed = max([users(edit.node, edit.key), *map(users, losers)])
        else:
            needed = users(edit.node)
        return requests[_identity(edit)] < needed

    exposed = [edit for edit in edits if edit.node.source.aliases and not edit.suits_every_user]
    resolved = _at_anchors(exposed)
    requests = Counter(map(_identity, resolved))
    return [asked for asked, edit in zip(exposed, resolved, strict=True) if is_unfit(edit)]


def _is_overridden(merge: Node, key: str | None) -> bool:
    """Only a key after the `<<` wins with every tool."""
    assert merge.parent
    later = merge.parent.children[merge.position + 1 :]
    return any(entry.key == key and not entry.is_merge for entry in later)


def _at_anchors(edits: Iterable[Edit]) -> list[Edit]:
    """Redirect to the anchor what is added through an alias, or set or added at both."""
    edits = list(edits)
    values = {edit.node: edit.value for edit in edits if isinstance(edit, Set)}
    added = {_identity(e): e for e in edits if isinstance(e, Insert) and e.node.anchor}

    def redirect(edit: Edit) -> Edit:
        anchor = edit.node.target
        is_same_set = isinstance(edit, Set) and anchor in values and values[anchor] == edit.value
        if anchor and (is_same_set or isinstance(edit, Insert)):
            edit = replace(edit, node=anchor)
        if added and isinstance(edit, Insert) and (base := _merged_anchor(edit.node)):
            inherited = added.get(_identity(replace(edit, node=base)))
            return redirect(inherited) if inherited else edit
        return edit

    return list(map(redirect, edits))


def _merged_anchor(mapping: Node) -> Node | None:
    """The mapping that `<<: *name` brings in, if that is the only one."""
    merges = [child for child in mapping.children if child.is_merge]
    return merges[0].target if len(merges) == 1 else None


def _identity(edit: Edit) -> Hashable:
    if isinstance(edit, Insert):
        return edit.node, edit.key, _frozen(edit.value)
    return edit


def _frozen(value: Value) -> object:
    slots = slots_of(value)
    return value if slots is None else tuple((key, _frozen(child)) for key, child in slots)
