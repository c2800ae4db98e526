"""A document's habits, for new lines to copy."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from rewriters.text.layout import head_of
from rewriters.text.nodes import MERGE_KEY, Node
from rewriters.text.scalars import Scalar, can_be_plain, is_text, quote

_SAMPLE_NODES = 400
_SAMPLE_STRINGS = 8
_QUOTES = ('"', "'")


@dataclass(frozen=True)
class Style:
    newline: str = "\n"
    indent: int = 2  # from a key to the keys below it
    list_indent: int = 0  # from a key to the dashes below it
    dash_width: int = 2  # from a dash to its item
    quote_mark: str = '"'
    quotes_keys: bool = False
    quotes_strings: bool = False

    @classmethod
    def of(cls, document: Node) -> "Style":
        """The first example of each habit counts, in this document or else in its file."""
        source = document.source
        others = chain.from_iterable(other.walk() for other in source.documents)
        own = list(islice(document.walk(), _SAMPLE_NODES))
        sample = own + list(islice(others, _SAMPLE_NODES))
        widths = dict(reversed(list(_widths(sample))))
        keys = (source.masked[n.key_start] for n in own if n.key and is_text(n.key))
        strings = (n.style for n in own if n.is_scalar and can_be_plain(n.value, in_flow=False))
        first_line_end = source.text.find("\n", document.start)
        if first_line_end < 0:
            first_line_end = source.text.rfind("\n")
        return cls(
            newline="\r\n" if source.text[: first_line_end + 1].endswith("\r\n") else "\n",
            indent=widths.get("indent", cls.indent),
            list_indent=widths.get("list_indent", cls.list_indent),
            dash_width=widths.get("dash_width", cls.dash_width),
            quote_mark=next((n.style for n in sample if n.style in _QUOTES), cls.quote_mark),
            quotes_keys=_all_quoted(keys),
            quotes_strings=_all_quoted(strings),
        )

    def key(self, key: str, *, in_flow: bool) -> str:
        is_plain = not self.quotes_keys and can_be_plain(key, in_flow=in_flow)
        return key if is_plain or key == MERGE_KEY else quote(key, self.quote_mark)

    def scalar(self, value: Scalar, *, in_flow: bool) -> str:
        if not isinstance(value, str):
            return "null" if value is None else str(value).lower()
        is_plain = not self.quotes_strings and can_be_plain(value, in_flow=in_flow)
        return value if is_plain else quote(value, self.quote_mark)


def _widths(nodes: Iterable[Node]) -> Iterator[tuple[str, int]]:
    for node in nodes:
        if not (node.parent and node.is_block_collection):
            continue
        outer_line, outer = node.source.place(head_of(node))
        inner_line, inner = node.source.place(head_of(node.children[0]))
        if node.parent.is_mapping and inner_line > outer_line:
            yield "indent" if node.is_mapping else "list_indent", inner - outer
        elif node.parent.is_sequence and inner_line == outer_line:
            yield "dash_width", inner - outer


def _all_quoted(marks: Iterable[str]) -> bool:
    sample = list(islice(marks, _SAMPLE_STRINGS))
    return len(sample) > 1 and all(mark in _QUOTES for mark in sample)
