"""Gives a template a branch for a new version, and leaves what it renders otherwise as it was."""

import re
from collections.abc import Iterator, Sequence

from rewriters.migrations import version_choices
from rewriters.repository.file import Object
from rewriters.text.actions import Role, Script
from rewriters.text.apply import apply
from rewriters.text.edits import Edit, Set, Splice, UneditableError, described
from rewriters.text.layout import margin_at
from rewriters.text.splices import Hunk, hunks

_MOST_DOCUMENTS = 30  # each object's edits are tried on the whole file
_ELSE = re.compile(r"\A( *\{\{- else) (?=\}\})")


def only_if(condition: str, found: Object, edits: Sequence[Edit], new: str = "") -> list[Edit]:
    """Make the edits, and the version `new` if one is given, hold only under the condition."""
    source = found.node.source
    assert source.template
    if len(source.documents) > _MOST_DOCUMENTS:
        raise UneditableError(f"its file has more than {_MOST_DOCUMENTS} documents")
    own = [edit for edit in edits if edit.node.document is found.node.document]
    elsewhere = [edit for edit in edits if edit.node.document is not found.node.document]
    version: list[Edit] = [Set(found.version_node, new)] if new else []
    arm = _first_arm(condition, found, new) if new else None
    made = own if arm else own + version
    changes = [arm] if arm else []
    if made:
        changes += _wrapped(condition, source.template.script, apply(source, made).text)
    splices = (Splice(found.node, *change) for change in changes)
    return [*described(*own, *version), *elsewhere, *splices]


def _first_arm(condition: str, found: Object, new: str) -> Hunk | None:
    """If a block does nothing but choose the version, a new arm at its top."""
    template, text = found.node.source.template, found.node.source.text
    assert template
    first, *others = nodes = version_choices.headers(found, "apiVersion")
    shared = template.branch_of(version_choices.headers(found, "kind")[0])
    arms = template.branch_of(first)[len(shared) :]
    if not (arms or others):
        return None
    opening, *rest = arms[0].block.actions if arms else template.script.actions[:1]
    if len(arms) == 1 and rest and opening.keyword == "if" and first.end <= rest[0].start:
        inside = (
            piece
            for offset, piece in template.script.pieces(opening.end, rest[-1].start)
            if isinstance(piece, str) or not any(n.start <= offset < n.end for n in nodes)
        )
        remains = "".join(p if isinstance(p, str) else "?" * (not p.is_control) for p in inside)
        remains = re.sub(r"(?m)apiVersion:.*|#.*", "", remains)
        if not remains.strip() and nodes[-1].end <= rest[-1].start:
            before, after = text[opening.end : first.key_start], text[first.end : rest[0].start]
            if not template.between(opening.end, first.key_start):
                left, right = "-" * opening.trims_before, "-" * opening.trims_after
                arm = f"{{{{{left} if {condition} {right}}}}}{_blanks(before)}apiVersion: {new}"
                following = f"{{{{{'-' * rest[0].trims_before} else {opening.body} {right}}}}}"
                return Hunk(opening.start, opening.end, arm + _blanks(after) + following)
    raise UneditableError("the block that chooses its version holds more than that")


def _blanks(text: str) -> str:
    return re.sub(r"(?m)^[ \t]*#.*\n|[ \t]*#[^\r\n]*", "", text)


def _wrapped(condition: str, script: Script, new: str) -> Iterator[Hunk]:
    """Each line of these actions eats the line break before it, and so renders as nothing."""
    old, new = (text if text.endswith("\n") else f"{text}\n" for text in (script.text, new))
    for start, end, lines in hunks(old, new):
        was, lead = old[start:end], ""
        if not was and _ELSE.match(lines):
            if script.branch_at(start)[-1].action.keyword == "if":
                yield Hunk(start, end, _ELSE.sub(lambda m: f"{m[1]} if {condition} ", lines))
                continue
            otherwise, _, lines = lines.partition("\n")  # a `with` takes no `else if`
            lead = f"{otherwise}\n"
        if not (_is_whole(was) and _is_whole(lines)):
            raise UneditableError("the lines to change share a block with others")
        shown = lines or was
        margin = margin_at(shown, len(shown) - len(shown.lstrip()))
        test = condition if lines else f"not ({condition})"
        otherwise = f"{margin}{{{{- else }}}}\n{was}" if lines and was else ""
        text = f"{margin}{{{{- if {test} }}}}\n{shown}{otherwise}{margin}{{{{- end }}}}\n"
        yield Hunk(start, end, lead + text)


def _is_whole(lines: str) -> bool:
    """Whether they mean the same inside a new block."""
    script = Script(lines)
    is_balanced = not script.branch_at(len(lines)) and all(
        action in script.block_of for action in script.actions if action.is_control
    )
    leaks = any(a.role is Role.SILENT and a.keyword.startswith("$") for a in script.actions)
    return is_balanced and not leaks and not lines.rstrip().endswith("-}}")
