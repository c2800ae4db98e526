"""Finds the actions of a Go or Jinja template, and the blocks that they form."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import NamedTuple

from rewriters.model import limits
from rewriters.text.reader import LimitError

_MOST_ASSIGNMENTS = 20
_GO_OPENING = re.compile(r"\{\{")
_ANY_OPENING = re.compile(r"\{\{|\{%|\{#(?=[\s-])")
# Every part is possessive and may stay unclosed, so a failure has read the text once, to its end.
_GO_ACTION = re.compile(
    r"""\{\{(?:-?\s*+/\*(?:[^*]|\*(?!/))*+)?+"""
    r"""(?:'\\?"'|"(?:[^"\\\n]|\\.)*+"?+|`[^`]*+`?+|\\"|[^}]|\}(?!\}))*+\}\}"""
)
_JINJA_ACTION = re.compile(r"\{%.*?%\}|\{#.*?#\}", re.DOTALL)
_KEYWORD = re.compile(r"\{[{%][-+]?\s*+(?:(\w++|/\*)|(\$\w*+)\s*+:?=)")
_INDENT = re.compile(r"\bn?indent\s++(\d{1,3}\b)?")


class Role(IntEnum):  # actions are hashed all the time, and a plain Enum does that in Python
    OPEN = auto()
    ELSE = auto()
    END = auto()
    SILENT = auto()  # a comment or an assignment
    OUTPUT = auto()


_CONTROLS = (Role.OPEN, Role.ELSE, Role.END)
_GO_ROLES = {
    **dict.fromkeys(("if", "range", "with", "define", "block"), Role.OPEN),
    **dict.fromkeys(("/*", "fail"), Role.SILENT),
    "else": Role.ELSE,
    "end": Role.END,
}
_JINJA_ROLES = {
    **dict.fromkeys(("if", "for", "with", "block", "macro"), Role.OPEN),
    **dict.fromkeys(("else", "elif"), Role.ELSE),
    **dict.fromkeys(("endif", "endfor", "endwith", "endblock", "endmacro"), Role.END),
    "include": Role.OUTPUT,
}


class Action(NamedTuple):
    start: int
    end: int
    text: str
    role: Role
    keyword: str  # its first word, or the variable that it assigns

    @property
    def body(self) -> str:
        return self.text[2:-2].strip("-").strip()

    @property
    def is_control(self) -> bool:
        return self.role in _CONTROLS

    @property
    def indents(self) -> bool:
        may_indent = "indent" in self.text and self.role is Role.OUTPUT
        return may_indent and bool(_INDENT.search(self.text))

    @property
    def indentation(self) -> int | None:
        """The column of what it writes, if one `indent` gives that. A helper may hold its own."""
        widths = _INDENT.findall(self.text)
        return int(widths[0]) if len(widths) == 1 and widths[0] else None

    @property
    def trims_before(self) -> bool:
        return self.text[2] == "-"

    @property
    def trims_after(self) -> bool:
        return self.text[-3] == "-"


@dataclass(eq=False)
class Block:
    actions: list[Action]  # the opening one, each `else`, and the `end`


class Arm(NamedTuple):
    block: Block
    number: int

    @property
    def action(self) -> Action:
        return self.block.actions[self.number]


Branch = tuple[Arm, ...]  # the arms that enclose a place, outermost first


def is_within(inner: Branch, outer: Branch) -> bool:
    return inner[: len(outer)] == outer


class Script:
    """A template's text, seen as actions and blocks."""

    def __init__(self, text: str, *, jinja: bool = False) -> None:
        self.text = text
        self.actions: list[Action] = []
        self.block_of: dict[Action, Block] = {}
        self.assignments: dict[str, list[Action]] = {}  # by variable
        self._branches: list[Branch] = [()]  # before the first action, and after each
        for action in _find_actions(text, _ANY_OPENING if jinja else _GO_OPENING):
            self._add(action)
        self._starts = [action.start for action in self.actions]

    def between(self, start: int, end: int) -> list[Action]:
        return self.actions[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def has_actions_in(self, start: int, end: int) -> bool:
        return bisect_left(self._starts, start) < bisect_left(self._starts, end)

    def before(self, offset: int) -> Action | None:
        index = bisect_left(self._starts, offset)
        return self.actions[index - 1] if index else None

    def after(self, offset: int) -> Action | None:
        index = bisect_left(self._starts, offset)
        return self.actions[index] if index < len(self.actions) else None

    def assignments_near(self, variable: str, offset: int) -> list[Action]:
        """All of them or, of very many, the nearest on either side."""
        assignments = self.assignments.get(variable, [])
        count = bisect_left(assignments, offset, key=lambda action: action.start)
        return assignments[max(count - _MOST_ASSIGNMENTS, 0) : count + _MOST_ASSIGNMENTS]

    def branch_at(self, offset: int) -> Branch:
        return self._branches[bisect_left(self._starts, offset)]

    def pieces(self, start: int, end: int) -> Iterator[tuple[int, str | Action]]:
        """The text and the actions of a span, each with its offset."""
        for action in self.between(start, end):
            yield start, self.text[start : action.start]
            yield action.start, action
            start = action.end
        yield start, self.text[start:end]

    def _add(self, action: Action) -> None:
        branch = self._branches[-1]
        if action.role is Role.OPEN:
            self.block_of[action] = Block([action])
            branch = (*branch, Arm(self.block_of[action], 0))
        elif action.is_control and branch:
            block, number = branch[-1]
            block.actions.append(action)
            self.block_of[action] = block
            branch = branch[:-1] + ((Arm(block, number + 1),) if action.role is Role.ELSE else ())
        elif action.keyword.startswith("$"):
            self.assignments.setdefault(action.keyword, []).append(action)
        self.actions.append(action)
        self._branches.append(branch)
        if len(branch) > limits.NESTING:
            raise self._too_large(action, f"its blocks nest past the limit of {limits.NESTING}")
        if len(self.actions) > limits.FILE_NODES:
            raise self._too_large(action, f"it has over the limit of {limits.FILE_NODES:,} actions")

    def _too_large(self, action: Action, cause: str) -> LimitError:
        return LimitError(self.text.count("\n", 0, action.start) + 1, 1, cause)


def _find_actions(text: str, openings: re.Pattern[str]) -> Iterator[Action]:
    position = 0
    unclosed = set()  # searching again for an end that is not there would take quadratic time
    while opening := openings.search(text, position):
        pattern = _GO_ACTION if opening[0] == "{{" else _JINJA_ACTION
        match = None if opening[0] in unclosed else pattern.match(text, opening.start())
        if match:
            yield Action(match.start(), match.end(), match[0], *_classify(match[0]))
        else:
            unclosed.add(opening[0])
        position = (match or opening).end()


def _classify(text: str) -> tuple[Role, str]:
    match = _KEYWORD.match(text)
    keyword = match[1] or match[2] if match else ""
    if not text.startswith("{{"):
        return _JINJA_ROLES.get(keyword, Role.SILENT), keyword
    return Role.SILENT if keyword.startswith("$") else _GO_ROLES.get(keyword, Role.OUTPUT), keyword
