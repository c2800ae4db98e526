"""Reads a Go or Jinja template as YAML by masking its actions.

The mask is as long as the text, so spans hold for both. An action on a line of its own becomes
blanks, and one inside a line becomes letters. `Template` then says what the mask hides.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from rewriters import limits
from rewriters.text.nodes import BOM, Node, Source
from rewriters.text.reader import LimitError, YamlError, read

_OPENING = re.compile(r"\{\{|\{%|\{#(?=[\s-])")
_GO_ACTION = re.compile(
    r"""\{\{-?\s*/\*.*?\*/\s*-?\}\}"""
    r"""|\{\{(?:"(?:[^"\\\n]|\\.)*+"|`[^`]*+`|[^}]|\}(?!\}))*+\}\}""",
    re.DOTALL,
)
_JINJA_ACTION = re.compile(r"\{%.*?%\}|\{#.*?#\}", re.DOTALL)
_KEYWORD = re.compile(r"\{[{%]-?\s*(\w+\b|/\*|\$\w*\s*:?=)")
_INDENT = re.compile(r"\b(n?)indent\s+(\d{1,3})\b")
_HEADER_LINE = re.compile(r"""---|["']?(apiVersion|kind)["']?[ \t]*:""")
_NOT_LINE_END = re.compile(r"[^\r\n]")
_LETTER = "x"


class Role(Enum):
    OPEN = auto()  # if, range, with
    ELSE = auto()
    END = auto()
    SILENT = auto()  # a comment or an assignment
    OUTPUT = auto()


class Action(NamedTuple):
    start: int
    end: int
    text: str
    role: Role
    is_inline: bool  # part of a key or value, as opposed to lines of its own


# The arms that enclose a place, outermost first: each block's opening action and its arm's.
Branch = tuple[tuple[Action, Action], ...]


class Template:
    def __init__(self, source: Source, actions: list[Action], *, headers_only: bool) -> None:
        self.source = source
        self.actions = actions
        self.headers_only = headers_only  # nothing but `apiVersion` and `kind` could be read
        self._starts = [action.start for action in actions]
        self._branches = list(_branches(actions))
        self._open: set[Node] = set()
        for action in actions:
            if action.role is Role.OUTPUT and not action.is_inline:
                self._open.update(self._receivers(action))
        for document in source.documents:
            self._unmask(document)

    def between(self, start: int, end: int) -> list[Action]:
        return self.actions[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def branch_of(self, node: Node) -> Branch:
        return self.branch_at(node.key_start)

    def branch_at(self, offset: int) -> Branch:
        return self._branches[bisect_left(self._starts, offset)]

    def has_lines_in(self, start: int, end: int) -> bool:
        """Whether an action stands on a line of its own in this span."""
        return not all(action.is_inline for action in self.between(start, end))

    def takes_indent_from_action(self, node: Node) -> bool:
        """`-}}` eats the next line's indentation, which leaves it at the action's own column."""
        index = bisect_left(self._starts, node.key_start) - 1
        if index < 0 or not (action := self.actions[index]).text.endswith("-}}"):
            return False
        is_next = not self.source.text[action.end : node.key_start].strip()
        return is_next and self.source.place(action.start)[1] != node.column

    def is_conditional(self, node: Node) -> bool:
        """Whether the node's parent can be rendered without it."""
        if node.parent is None:
            return False
        outer = node.parent.children[0] if node.parent.parent is None else node.parent
        return self.branch_of(node) != self.branch_of(outer)

    def is_computed(self, node: Node) -> bool:
        """Whether an action writes all or part of this scalar, or more entries into this node."""
        is_written = node.is_scalar and any(a.is_inline for a in self.between(node.start, node.end))
        return is_written or self.headers_only or node in self._open

    def _receivers(self, action: Action) -> Iterator[Node]:
        """The nodes that a line such as `{{ toYaml . | indent 4 }}` may write into."""
        documents = self.source.documents
        index = bisect_right(documents, action.start, key=lambda node: node.start) - 1
        if index < 0 or "\n---" in self.source.masked[documents[index].end : action.start]:
            return
        column = self._column(action)
        node = documents[index]
        while node.is_block_collection:
            own = (node.children[0] if node.is_mapping else node).column - 1
            index = bisect_right(node.children, action.start, key=lambda child: child.key_start)
            last = node.children[max(index - 1, 0)]
            if column is None or column <= own or not index:
                yield node
                # A list may stand at the column of its key.
                if column is not None and not (last.is_sequence or last.is_null):
                    return
            node = last
        if column is None or node.is_null or node.style in ("|", ">"):
            yield node

    def _column(self, action: Action) -> int | None:
        if indent := _INDENT.search(action.text):
            return int(indent[2])
        # A helper may hold its own indentation, and `{{-` joins the line before.
        return None

    def _unmask(self, document: Node) -> None:
        """Show keys and values as they are written, in place of the mask's letters."""
        text, masked = self.source.text, self.source.masked
        for node in document.walk():
            if (
                node.parent
                and text[node.key_start : node.key_end] != (masked[node.key_start : node.key_end])
            ):
                node.key = text[node.key_start : node.key_end]
                self._open.add(node.parent)
            if node.is_scalar and text[node.start : node.end] != masked[node.start : node.end]:
                written = text[node.content_start : node.end]
                node.value = written[1:-1] if node.style in ("'", '"') else written


def parse_template(text: str) -> Source:
    bom = BOM if text.startswith(BOM) else ""
    text = text.removeprefix(BOM)
    actions, masked = _mask(text)
    try:
        source, headers_only = read(Source(text, masked, bom=bom)), False
    except LimitError:
        raise
    except YamlError:
        # Branches that are valid YAML only one at a time still show what the object is.
        source, headers_only = read(Source(text, _keep_headers(masked), bom=bom)), True
    source.template = Template(source, actions, headers_only=headers_only)
    return source


def _find_actions(text: str) -> Iterator[re.Match[str]]:
    position = 0
    unclosed = set()  # searching again for an end that is not there would take quadratic time
    while opening := _OPENING.search(text, position):
        pattern = _GO_ACTION if opening[0] == "{{" else _JINJA_ACTION
        match = None if opening[0] in unclosed else pattern.match(text, opening.start())
        if match:
            yield match
        else:
            unclosed.add(opening[0])
        position = (match or opening).end()


def _mask(text: str) -> tuple[list[Action], str]:
    matches = list(_find_actions(text))
    gaps = [
        text[start:end]
        for start, end in zip(
            [0, *(match.end() for match in matches)],
            [*(match.start() for match in matches), len(text)],
            strict=True,
        )
    ]
    opens_line = _line_edges([gap.rpartition("\n")[1:] for gap in gaps[:-1]])
    closes_line = _line_edges([gap.partition("\n")[1::-1] for gap in gaps[:0:-1]])[::-1]
    actions, pieces = [], [gaps[0]]
    for match, gap, opens, closes in zip(matches, gaps[1:], opens_line, closes_line, strict=True):
        role = _role(match[0])
        indent = _INDENT.search(match[0])
        is_blank = closes and (opens or role is Role.SILENT or bool(indent and indent[1]))
        actions.append(Action(match.start(), match.end(), match[0], role, not is_blank))
        first, newline, rest = match[0].partition("\n")
        letters = _NOT_LINE_END.sub(" " if is_blank else _LETTER, first)
        pieces += [letters, newline, _NOT_LINE_END.sub(" ", rest), gap]
    return actions, "".join(pieces)


def _line_edges(neighbours: list[tuple[str, ...]]) -> list[bool]:
    """For each action, whether only blanks and actions lie between it and its line's edge."""
    result, at_edge = [], True
    for newline, text in neighbours:
        at_edge = (at_edge or bool(newline)) and not text.strip()
        result.append(at_edge)
    return result


def _role(action: str) -> Role:
    match = _KEYWORD.match(action)
    word = match[1] if match else ""
    if word in ("if", "range", "with", "define", "block", "for", "macro"):
        return Role.OPEN
    if word in ("else", "elif"):
        return Role.ELSE
    if word in ("end", "endif", "endfor", "endwith", "endblock", "endmacro"):
        return Role.END
    is_silent = word in ("/*", "fail") or word.endswith("=") or action[1] != "{"
    return Role.SILENT if is_silent else Role.OUTPUT


def _branches(actions: list[Action]) -> Iterator[Branch]:
    """The branch before the first action, and after each."""
    branch: Branch = ()
    yield branch
    for action in actions:
        if action.role is Role.OPEN:
            branch = (*branch, (action, action))
            if len(branch) > limits.NESTING:
                cause = f"its template blocks nest deeper than the limit of {limits.NESTING} levels"
                raise LimitError(1, 1, cause)
        elif action.role is Role.ELSE and branch:
            branch = (*branch[:-1], (branch[-1][0], action))
        elif action.role is Role.END:
            branch = branch[:-1]
        yield branch


def _keep_headers(masked: str) -> str:
    lines = masked.split("\n")
    kept = (line if _HEADER_LINE.match(line) else _NOT_LINE_END.sub(" ", line) for line in lines)
    return "\n".join(kept)
