"""Each operation changes the data as asked, keeps every comment, and stays within its span."""

import copy
import random

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from rewriters.text import parse
from rewriters.text.apply import apply
from rewriters.text.edits import AsText, Insert, Moved, Remove, Rename, Set, nest
from tests.support.styles import comments_in, load, write

# No shrinking: the style comes from a seed, which has no smaller form.
SEEDED = settings(max_examples=150, derandomize=True, deadline=None, phases=[Phase.generate])
KEYS = st.sampled_from(["aa", "bb", "cc", "größe", "k8s.io/name", "two words", "80", "a#b"])
SCALARS = st.sampled_from(
    [1, -5, True, None, "", "web", "日本語", "80", "yes", "a: b", "x # y", "${VAR}", "it's"]
) | st.sampled_from(["one\ntwo\n", "one\n\n  # two", "[a, b]"])
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
DOCUMENTS = st.lists(st.dictionaries(KEYS, VALUES, min_size=2, max_size=4), min_size=1, max_size=2)


def counterpart(data, node):
    """The plain data that stands for a node."""
    if node.parent is None:
        return data[node.source.documents.index(node)]
    return counterpart(data, node.parent)[slot(node)]


def slot(node):
    return node.key if node.parent.is_mapping else node.position


def insert_into(container, key, value, before):
    if isinstance(container, dict):
        container[key] = value
    else:
        container.insert(before.position if before else len(container), value)


def set_scalar(nodes, data, value, rng):
    node = rng.choice([node for node in nodes if node.is_scalar])
    value = "new" if isinstance(value, dict | list) else value
    counterpart(data, node.parent)[slot(node)] = value
    return [Set(node, value)], node


def rename(nodes, data, value, rng):
    node = rng.choice([node for node in nodes if node.key])
    parent, key = counterpart(data, node.parent), rng.choice(["new", "443", "a: b"])
    parent[key] = parent.pop(node.key)
    return [Rename(node, key)], node


def remove(nodes, data, value, rng):
    node = rng.choice([node for node in nodes if node.parent])
    del counterpart(data, node.parent)[slot(node)]
    return [Remove(node)], node.parent


def insert(nodes, data, value, rng):
    node = rng.choice([node for node in nodes if not node.is_scalar])
    key, before = "new" if node.is_mapping else None, rng.choice([None, *node.children])
    insert_into(counterpart(data, node), key, value, before)
    return [Insert(node, key, value, before=before)], node


def nest_entry(nodes, data, value, rng):
    node = rng.choice([node for node in nodes if node.key])
    parent = counterpart(data, node.parent)
    parent["outer"] = {"inner": parent.pop(node.key)}
    return nest(node, "outer", "inner"), node.parent


def move(nodes, data, value, rng):
    node = rng.choice([node for node in nodes if node.parent])
    to = rng.choice(
        [n for n in node.document.walk() if not n.is_scalar and node not in n.lineage()]
    )
    key = "new" if to.is_mapping else None
    old_home, new_home = counterpart(data, node.parent), counterpart(data, to)
    insert_into(new_home, key, old_home.pop(slot(node)), None)
    return [Insert(to, key, Moved(node))], node.document


def move_while_editing(nodes, data, value, rng):
    scalars = [node for node in nodes if node.is_scalar]
    edits = set_scalar(nodes, data, value, rng)[0] if scalars else []
    more, _ = move(nodes, data, value, rng)
    return edits + more, None


@pytest.mark.parametrize(
    "operation", [set_scalar, rename, remove, insert, nest_entry, move, move_while_editing]
)
@SEEDED
@given(documents=DOCUMENTS, value=VALUES, seed=st.integers(0, 2**32))
def test_operation(operation, documents, value, seed):
    rng = random.Random(seed)
    documents = [{**copy.deepcopy(document), "last": 0} for document in documents]
    text = write(documents, rng, shuffle=True)
    source, expected = parse(text), load(text)
    nodes = [node for document in source.documents for node in document.walk()]
    edits, changed = operation(nodes, expected, value, rng)

    result = apply(source, edits)

    assert load(result.text) == expected
    assert result.bom == source.bom
    assert comments_in(result.text) == comments_in(text)
    assert "\r\n" not in text or "\n" not in result.text.replace("\r\n", "")
    if changed:
        before, after = text_around(changed, exact=operation in (set_scalar, rename))
        assert result.text.startswith(before)
        assert result.text.rstrip().endswith(after.rstrip())


def text_around(node, *, exact):
    """What must stay: all but the node or, if it changes shape, the lines that it stands on."""
    text = node.source.text
    if exact:
        return text[: node.key_start], text[node.end :]
    lines = text.splitlines(keepends=True)
    first, last = node.line - 1, node.source.place(node.end)[0]
    # Comments above the node are its own, and so is a dash on the line before.
    while first and lines[first - 1].split("#")[0].strip(" -\r\n") == "":
        first -= 1
    while last < len(lines) and lines[last].split("#")[0].strip() == "":
        last += 1
    return "".join(lines[:first]), "".join(lines[last:])


@SEEDED
@given(body=st.dictionaries(KEYS, VALUES, min_size=1), seed=st.integers(0, 2**32))
def test_value_becomes_a_string_of_yaml(body, seed):
    text = write([{"first": 1, "list": [body], "last": 0}], random.Random(seed))
    source = parse(text)
    item = source.documents[0].get("list").children[0]

    result = apply(source, [Insert(item.parent, None, {"patch": AsText(item)})])

    assert load(load(result.text)[0]["list"][0]["patch"]) == load(text)[0]["list"]
    assert comments_in(result.text) == comments_in(text)
