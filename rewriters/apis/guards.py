"""Reports templates that choose their apiVersion as they render, and may choose an old one."""

import re
from collections.abc import Iterator

from rewriters.apis import templates
from rewriters.apis.table import APIS, Api
from rewriters.apis.upgrades import advice_to_wait, message_for, rule_for
from rewriters.findings import Status
from rewriters.fixes import Fix
from rewriters.repository.file import Object
from rewriters.repository.workspace import Workspace

_VERSION = re.compile(r"[a-z][a-z0-9.-]*/v\d+(?:(?:alpha|beta)\d+)?\b")
_CONDITION = re.compile(r"\{\{-?\s*(?:else\s+)?if\b[^}]*\}\}")
_VALUE = re.compile(r"\.Values((?:\.\w+)+)")


def check(workspace: Workspace) -> Iterator[Fix]:
    for file in workspace.files.values():
        if not (file.looks_like_kubernetes and file.source and file.source.template):
            continue
        choosing = [o for o in file.objects if templates.chooses_version(o, workspace)]
        choices = {found: _choices(found, workspace) for found in choosing}
        # Another document of the file may be the other arm.
        current = {api.kind for apis in choices.values() for api in apis if not api.removed}
        for found, apis in choices.items():
            old = [api for api in apis if api.removed]
            is_guarded = templates.asks_the_cluster(found, workspace)
            if old and not (is_guarded and (old[0].kind in current or not old[-1].successor)):
                yield _report(found, old[-1], workspace, is_guarded=is_guarded)


def _choices(found: Object, workspace: Workspace) -> list[Api]:
    """The known versions that it may render, those that last longest last."""
    texts = [node.value for node in templates.version_nodes(found)]
    if any("{{" in text for text in texts):
        texts.append(_CONDITION.sub("", templates.deciding_text(found, workspace)))
        chart = workspace.chart_of(found.path)
        values = workspace.files.get(f"{chart}/values.yaml".removeprefix("/"))
        paths = [path.split(".")[1:] for path in _VALUE.findall("\n".join(texts))]
        defaults = values.documents if values else []
        texts += (root.text_at(*path) for root in defaults for path in paths)
    kinds = {child.value for child in found.node.children if child.key == "kind"}
    names = _VERSION.findall("\n".join(texts))
    apis = {APIS[name, kind] for name in names for kind in kinds if (name, kind) in APIS}
    return sorted(apis, key=lambda api: (api.removed or (99, 0), api.name, api.kind))


def _report(found: Object, api: Api, workspace: Workspace, *, is_guarded: bool) -> Fix:
    node = templates.version_nodes(found)[0]
    target = workspace.targets.of(api.product, found.path)
    final = [api, *api.successors()][-1]
    status, advice = (
        Status.MANUAL,
        f"The template chooses its version from values. Make it render `{final.name}`.",
    )
    if not api.successor:
        advice = "The template may still render it, and it has no successor. Remove that branch."
    elif target and not api.is_gone_in(target) and not api.destination(target):
        status, advice = Status.LATER, advice_to_wait(api, target)
    elif is_guarded:
        advice = f"No branch of its `.Capabilities` guard stays served. Add `{final.name}`."
    finding = workspace.finding(
        node,
        rule_for(api),
        status,
        message=message_for(api, target),
        advice=advice,
        detail=api.name,
        breaks_in=api.breaks_in,
        steps=templates.steps_for(found.path, workspace),
    )
    return Fix.of(node, finding)
