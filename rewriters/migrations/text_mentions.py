"""Reports old objects that only the text shows: in a chart's values, or where no mask parses."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator

from rewriters.migrations import templates
from rewriters.migrations.conditions import can_render
from rewriters.migrations.upgrades import message_for, reason_to_wait, rule_for
from rewriters.model.apis import APIS, Api
from rewriters.model.findings import Finding, Status
from rewriters.repository.file import File, Form, per_file
from rewriters.text import Source
from rewriters.workspace import Workspace
from rewriters.workspace.fixes import Fix, Spotted

_KEY = re.compile(
    r"""(?:^[ -]*+|\}\} *+|%\} *+)["']?(apiVersion|kind|metadata)["']? *:[ "']*+([\w./-]*+)""",
    re.MULTILINE,
)
_NEIGHBOURS = 3  # how many such keys away an object's `kind` and `metadata` may stand


def check(workspace: Workspace) -> Iterator[Fix]:
    for file in workspace.checked_files:
        is_values = file.form is Form.CHART_VALUES and b"apiVersion" in file.data
        source = file.source if file.looks_like_kubernetes else None
        if source and (is_values or source.template):
            seen: Counter[Api] = Counter()
            for offset, api in _old_headers_of(file):
                if not _is_accounted_for(offset, api, file, source):
                    seen[api] += 1
                    yield _report(source, offset, api, seen[api], workspace)


@per_file
def _old_headers_of(file: File) -> list[tuple[int, Api]]:
    return list(_old_headers(file.source)) if file.source else []


def _old_headers(source: Source) -> Iterator[tuple[int, Api]]:
    keys = list(_KEY.finditer(source.text))
    for index, key in enumerate(keys):
        if key[1] != "apiVersion":
            continue
        near = keys[index + 1 : index + 1 + _NEIGHBOURS] + keys[max(index - 2, 0) : index][::-1]
        siblings = [other for other in near if _column(other) == _column(key)]
        kind = next((other[2] for other in siblings if other[1] == "kind"), "")
        api = APIS.get((key[2], kind))
        if api and api.removed and any(other[1] == "metadata" for other in siblings):
            yield key.start(1), api


def _column(key: re.Match[str]) -> int:
    """An action in front of a key takes up no room."""
    return key.start(1) - key.start() - (2 if key[0].startswith(("}}", "%}")) else 0)


def _is_accounted_for(offset: int, api: Api, file: File, source: Source) -> bool:
    """Whether another rule has seen it, or it is only data in an object, or it never renders."""
    if template := source.template:
        action = template.script.before(offset)
        is_comment = action and action.keyword == "/*" and offset < action.end
        if is_comment or (
            api.breaks_in and not can_render(template.branch_at(offset), api.breaks_in)
        ):
            return True
    index = bisect_right(file.objects, offset, key=lambda found: found.node.start) - 1
    if index < 0:
        return False
    found = file.objects[index]
    own_column = found.node.children[0].column
    if source.place(offset)[1] > own_column and source.text[offset - 1] in " \"'":
        return not found.kind.endswith("List")
    return any(child.key_start <= offset < child.key_start + 2 for child in found.node.children)


def _report(source: Source, offset: int, api: Api, count: int, workspace: Workspace) -> Fix:
    target = workspace.targets.of(api.product, source.path)
    place = (
        "a template that is not YAML until it renders" if source.template else "a chart's values"
    )
    action = f"Convert it to `{api.successors()[-1].name}`" if api.successor else "Replace it"
    status, advice = Status.MANUAL, f"It stands in {place}. {action} by hand."
    if reason := reason_to_wait(api, target, workspace.options.upgrade_to):
        status, advice = Status.LATER, reason
    line, column = source.place(offset)
    finding = Finding(
        rule=rule_for(api),
        status=status,
        path=source.path,
        line=line,
        column=column,
        message=message_for(api, target),
        advice=advice,
        subject=api.kind,
        detail=f"{api.name} in text {count}",
        breaks_in=api.breaks_in,
        steps=templates.steps_for(source.path, workspace),
    )
    return Fix([Spotted(None, finding)])
