"""Templates that choose a served version, above fields that were never brought along."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from rewriters.migrations import fields
from rewriters.migrations.conditions import QUESTION, conditions_of
from rewriters.migrations.named_templates import reached
from rewriters.migrations.upgrades import conversions_between, reason_to_wait, repair_of
from rewriters.migrations.version_choices import Choice, headers
from rewriters.migrations.version_fixes import VersionFixer, spot
from rewriters.model.apis import Api
from rewriters.model.findings import Status
from rewriters.model.releases import Product
from rewriters.repository.file import Object
from rewriters.text import Node
from rewriters.text.edits import Insert
from rewriters.workspace import Workspace
from rewriters.workspace.fixes import Fix, NeedsPersonError, Spotted

_RULE = "old-fields"


def check(
    found: Object, choices: list[Choice], old: Api | None, workspace: Workspace, fixer: VersionFixer
) -> Fix | None:
    """None unless the served version surely gets a field of an old one. `old` is the last."""
    served = (choice.api for choice in choices if not choice.api.is_old)
    new = next((api for api in served if api.product is Product.KUBERNETES), None)
    if new is None or new.kind != found.kind or _RULE not in workspace.rules:
        return None
    repair = repair_of(found, new, workspace)
    nodes = ((isinstance(e, Insert) and e.before) or e.node for e in repair.change.edits)
    if not any(_has_any_version(node, found, workspace) for node in nodes):
        return None
    target = workspace.targets.of(new.product, found.path)
    wait = reason_to_wait(old, target, workspace.options.upgrade_to) if old else ""
    status = Status.LATER if wait else Status.MANUAL
    advice = wait or f"Where the template renders `{new.name}`: {repair.change.advice}"
    fix: Fix | None = Fix([spot(found, new, workspace, status, advice=advice)])
    if old and not wait and _only_moves_fields(old, new):
        with suppress(NeedsPersonError):
            fix = fixer.fix(found, old)  # one fix covers all that share a value
    told = partial(replace, rule=_RULE, message=repair.message, detail=new.name)
    since = next(iter(new.needs), None)
    return fix and Fix([Spotted(n, told(f, breaks_in=since)) for n, f in fix.spotted], fix.edits)


def _only_moves_fields(old: Api, new: Api) -> bool:
    """Or else it would write out defaults, which the new version's users never had."""
    conversions = conversions_between(old, new) if new in old.successors() else []
    return bool(conversions) and not any(each.adds_to_whole for each in conversions)


def _has_any_version(node: Node, found: Object, workspace: Workspace) -> bool:
    """Whether it renders whichever version is chosen. An `else` may hold the new form."""
    template = node.source.template
    assert template
    arms = template.branch_of(node)[len(template.branch_of(headers(found, "kind")[0])) :]
    sources = reached(template.script, conditions_of(arms), workspace)
    choosers = {
        action.body
        for header in headers(found, "apiVersion")
        for action in conditions_of(template.branch_of(header))
    }
    return all(len(arm.block.actions) == 2 for arm in arms) and not any(
        action.body in choosers
        or fields.VERSION_TEST.search(action.text)
        or QUESTION.search(action.text)
        for _, action in sources
    )
