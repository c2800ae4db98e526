"""Objects in Helm templates: guards on the version, and edits that leave the actions in peace."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rewriters.apis import fields
from rewriters.findings import code
from rewriters.repository.file import Form, Object
from rewriters.repository.workspace import Workspace
from rewriters.text import Node
from rewriters.text.edits import Edit, Insert, Remove
from rewriters.text.plan import taken_parts
from rewriters.text.template import Template

_ASKS_THE_CLUSTER = re.compile(r"Capabilities|[kK]ube(?:rnetes)?(?:Target)?Version")


def version_nodes(found: Object) -> list[Node]:
    return [child for child in found.node.children if child.key == "apiVersion"]


def chooses_version(found: Object, workspace: Workspace) -> bool:
    """Whether the template decides the version as it renders."""
    template = found.node.source.template
    if template is None:
        return False
    nodes = version_nodes(found)
    kinds = {child.value for child in found.node.children if child.key == "kind"}
    is_computed = any("{{" in node.value for node in nodes) or len(kinds) > 1
    return len(nodes) > 1 or is_computed or asks_the_cluster(found, workspace)


def asks_the_cluster(found: Object, workspace: Workspace) -> bool:
    return bool(_ASKS_THE_CLUSTER.search(deciding_text(found, workspace)))


def deciding_text(found: Object, workspace: Workspace) -> str:
    """The actions that bear on the version, with the variables and helpers that they use."""
    template = found.node.source.template
    assert template
    nodes = version_nodes(found)
    arms = (action for node in nodes for pair in template.branch_of(node) for action in pair)
    text = "\n".join([*(action.text for action in arms), *(node.value for node in nodes)])
    for variable in set(re.findall(r"\$\w+", text)):
        assignment = re.compile(rf"{re.escape(variable)}\s*:?=")
        for action in template.between(0, nodes[-1].start):
            if assignment.search(action.text):
                conditions = (a.text for pair in template.branch_at(action.start) for a in pair)
                text = "\n".join([text, action.text, *conditions])
    return workspace.helpers.expand(text)[0]


def steps_for(path: str, workspace: Workspace) -> tuple[str, ...]:
    if workspace.files[path].form is not Form.CHART_TEMPLATE:
        return ()
    return (
        "Bump `version` in the `Chart.yaml` of each chart whose templates change, and redeploy its "
        "releases before the cluster is upgraded: Helm cannot upgrade a release whose stored "
        f"manifest names a removed API (the plugin {code('helm mapkubeapis')} mends one).",
    )


def fit(edits: list[Edit]) -> list[Edit]:
    """Place the edits so that they render whenever their mapping does, or refuse."""
    return [
        _fit(edit, template) if (template := edit.node.source.template) else edit for edit in edits
    ]


def _fit(edit: Edit, template: Template) -> Edit:
    if isinstance(edit, Remove):
        _require_plain_lines(edit.node, template)
    if not isinstance(edit, Insert):
        return edit
    node, parts = edit.node, [part.node for part in taken_parts(edit.value)]
    replaces = edit.before in parts or (edit.before is not None and edit.before.is_null)
    if not replaces and template.has_lines_in(node.key_start, node.end):
        edit = replace(edit, before=next(_steady_children(edit, template), None), after=None)
        if edit.before is None:
            raise fields.computed(node)
    for part in parts:
        _require_plain_lines(part, template)
        if template.branch_of(part) != template.branch_of(edit.before or node):
            raise fields.computed(part)
    return edit


def _steady_children(edit: Insert, template: Template) -> Iterator[Node]:
    """The children in front of which a new line is safe, the one asked for first."""
    for child in filter(None, [edit.before, *edit.node.children]):
        if not template.is_conditional(child) and not template.takes_indent_from_action(child):
            yield child


def _require_plain_lines(node: Node, template: Template) -> None:
    actions = template.between(node.key_start, node.end)
    if any(not action.is_inline or "indent" in action.text for action in actions) or (
        not node.is_scalar and any(map(template.is_computed, node.walk())) and not actions
    ):
        raise fields.computed(node)
