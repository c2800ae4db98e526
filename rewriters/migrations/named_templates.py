"""Who calls a `define`, and what the actions of a template reach through helpers and variables."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from rewriters.migrations.conditions import conditions_of, excludes, is_at_root
from rewriters.repository.charts import calls_in, script_in
from rewriters.repository.file import File, Form, Object
from rewriters.text import Node, Source
from rewriters.text.actions import Action, Arm, Role, Script
from rewriters.text.masking import SEPARATOR
from rewriters.text.nodes import SCALAR
from rewriters.workspace import Workspace

Placed = tuple[Script, Action]

_VARIABLE = re.compile(r"\$\w+")
_NAME = re.compile(r'define\s+("[^"]+")')
_PLAIN_CALL = re.compile(
    r'(?:include|template)\s+"[^"]+"\s+([^|]+?)(?:\s*\|\s*(?:trim|n?indent 0))*'
)
_COMPUTED_CALL = re.compile(r"\b(?:include|template)\s++[($.](?![^}]*Template\.BasePath)")
_COMMENT = re.compile(r"(?m)^[ \t]*#.*")


def templates_in(workspace: Workspace) -> Iterator[File]:
    return (file for file in workspace.files.values() if file.form is Form.CHART_TEMPLATE)


def script_of(file: File) -> Script:
    template = file.source and file.source.template
    return template.script if template else script_in(file)


def chart_field(chart: str, key: str, workspace: Workspace) -> str:
    documents = workspace.files[posixpath.join(chart, "Chart.yaml")].documents
    return next((document.text_at(key) for document in documents), "")


def anchor_in(source: Source) -> Node:
    """Stands for a whole file in an edit. A file of helpers may have no node of its own."""
    return Node(source, None, SCALAR, 0)


def define_around(found: Object) -> str:
    """The name, in quotes, of the named template that holds the object; "" if none does."""
    template = found.node.source.template
    branch = template.branch_of(found.node) if template else ()
    name = _NAME.match(branch[0].action.body) if branch else None
    return name[1] if name else ""


def plain_calls(found: Object, workspace: Workspace) -> list[Placed]:
    """The calls of the object's `define`, if all are here and each renders it as a document."""
    name, chart = define_around(found), workspace.chart_of(found.path)
    if not name or chart is None or chart_field(chart, "type", workspace) == "library":
        return []
    calls = []
    for file in templates_in(workspace):
        if _COMPUTED_CALL.search(file.text):
            return []
        if name not in file.text:
            continue
        script = script_of(file)
        uses = (script.before(match.start()) for match in re.finditer(re.escape(name), script.text))
        calls += [(script, action) for action in uses if action and name in action.text]
    calls = [call for call in calls if call[1].keyword not in ("/*", "define")]
    return calls if all(_is_plain(*call) for call in calls) else []


def _is_plain(script: Script, call: Action) -> bool:
    branch = script.branch_at(call.start)
    if not _PLAIN_CALL.fullmatch(call.body) or (branch and branch[0].action.keyword == "define"):
        return False
    above = script.text.rfind("\n---", 0, call.start)
    below = SEPARATOR.search(script.text, call.end)
    start = above + 4 if above >= 0 else 3 * script.text.startswith("---")
    end = below.start() if below else len(script.text)
    for offset, piece in script.pieces(start, end):
        if isinstance(piece, str):
            writes = bool(_COMMENT.sub("", piece).strip())
        else:
            writes = piece.role is Role.OUTPUT and piece is not call
        if writes and not excludes(branch, script.branch_at(offset)):
            return False
    return True


def knows_the_root(found: Object, workspace: Workspace) -> bool:
    """Whether `$` holds `.Values` and `.Capabilities` where the object stands."""
    assert found.node.source.template
    if "$" in found.node.source.template.script.assignments:
        return False
    calls = plain_calls(found, workspace)
    return not define_around(found) or (bool(calls) and all(_passes_the_root(*c) for c in calls))


def _passes_the_root(script: Script, call: Action) -> bool:
    argument = _PLAIN_CALL.sub(r"\1", call.body)
    return argument == "$" or (argument == "." and is_at_root(script.branch_at(call.start)))


def reached(script: Script, start: Iterable[Action], workspace: Workspace) -> list[Placed]:
    """The actions, with all that give a value to their variables and calls."""
    found = dict.fromkeys((script, action) for action in start)
    pending, seen = list(found), set[object]()
    for own, user in pending:
        more: list[Placed] = []
        for name in (name for name in dict.fromkeys(calls_in(user.text)) if name not in seen):
            seen.add(name)
            for home, first, last in workspace.helpers.named(name):
                more += ((home, action) for action in home.between(first, last))
        scope = define_at(own, user.start)
        for name in _VARIABLE.findall(user.text):
            if (own, scope, name) not in seen:
                seen.add((own, scope, name))
                more += ((own, action) for action in _giving_value(name, own, user.start))
        for placed in more:
            if placed not in found and placed[1].keyword != "/*":
                found[placed] = None
                pending.append(placed)
    return list(found)


def _giving_value(variable: str, script: Script, offset: int) -> Iterator[Action]:
    scope = define_at(script, offset)
    for assignment in script.assignments_near(variable, offset):
        if define_at(script, assignment.start) == scope:
            yield from (assignment, *conditions_of(script.branch_at(assignment.start)))


def define_at(script: Script, offset: int) -> Arm | None:
    """Each has variables of its own."""
    branch = script.branch_at(offset)
    return branch[0] if branch and branch[0].action.keyword == "define" else None
