"""Templates that choose their apiVersion or kind as they render, and may choose an old one."""

import re
from collections import defaultdict
from collections.abc import Iterator

from rewriters.migrations import guard_quirks, old_bodies, templates, text_mentions, version_choices
from rewriters.migrations.conditions import can_render, excludes, is_understood
from rewriters.migrations.upgrades import reason_to_wait
from rewriters.migrations.version_choices import Choice
from rewriters.migrations.version_fixes import VersionFixer, spot
from rewriters.model.apis import APIS, Api
from rewriters.model.findings import Status
from rewriters.model.releases import Version
from rewriters.repository.file import Object
from rewriters.text.edits import Set
from rewriters.workspace import Workspace
from rewriters.workspace.fixes import Fix, NeedsPersonError

_VERSION_ONLY = ("", "apps-v1beta2")  # the latter has work only where kustomize patches it


def check(workspace: Workspace) -> Iterator[Fix]:
    choosing = {
        found: version_choices.choices_of(found, workspace)
        for found in workspace.objects
        if templates.chooses_version(found, workspace)
    }
    guarded = {found for found in choosing if version_choices.asks_the_cluster(found, workspace)}
    # The other arm of a guard may be another document, or another file of the chart.
    current: dict[tuple[str | None, str], list[Object]] = defaultdict(list)
    for found in guarded:
        if not any(choice.api.removed for choice in choosing[found]):
            for kind in {choice.api.kind for choice in choosing[found]}:
                current[workspace.chart_of(found.path), kind].append(found)
    fixer = VersionFixer(choosing, workspace)
    working: dict[Object, list[Choice]] = {}
    half_done = set()
    for found, own in choosing.items():
        old = sorted((c for c in own if c.api.removed), key=lambda c: c.api.removed or (0, 0))
        others = current[workspace.chart_of(found.path), old[-1].api.kind] if old else []
        is_guarded = found in guarded
        if not old or (
            is_guarded and _guard_works(old[-1], own, _heirs(found, others, choosing, workspace))
        ):
            if old:
                working[found] = old
            if fix := old_bodies.check(found, own, old[-1].api if old else None, workspace, fixer):
                half_done.add(found)
                yield fix
        elif is_guarded and _guard_works(old[-1], own, [c for o in others for c in choosing[o]]):
            yield _with_unknown_heir(found, old[-1].api, workspace)
        elif fix := _fix(found, old[-1].api, workspace, fixer, is_guarded=is_guarded):
            yield fix
    yield from guard_quirks.check(working, half_done, workspace)
    yield from text_mentions.check(workspace)


def _heirs(
    found: Object, others: list[Object], choosing: dict[Object, list[Choice]], workspace: Workspace
) -> list[Choice]:
    namesakes = (other for other in others if _name(other) == _name(found))
    named = [choice for other in namesakes for choice in choosing[other]]
    return [*named, *_in_other_arms(found, choosing, workspace)]


def _name(found: Object) -> str:
    """The same for the ways to call one helper."""
    return re.sub(r"\b(?:template|include|quote)\b|\W", "", found.name)


def _with_unknown_heir(found: Object, api: Api, workspace: Workspace) -> Fix:
    advice = (
        f"Newer clusters do not get it, and the chart's other {api.kind} has another name. Unless "
        f"that one takes its place, add a branch with `{api.successors()[-1].name}`."
    )
    wait = reason_to_wait(
        api, workspace.targets.of(api.product, found.path), workspace.options.upgrade_to
    )
    status = Status.LATER if wait else Status.MANUAL
    return Fix([spot(found, api, workspace, status, advice=wait or advice)])


def _in_other_arms(
    found: Object, choosing: dict[Object, list[Choice]], workspace: Workspace
) -> Iterator[Choice]:
    """The served versions of the objects of its kind that render in its place."""
    template = found.node.source.template
    assert template
    branch = template.branch_of(found.node.children[-1])
    for other in workspace.files[found.path].objects if branch else ():
        if other.kind == found.kind and excludes(
            branch, template.branch_of(other.node.children[-1])
        ):
            yield from (choice for choice in choosing.get(other, ()) if not choice.api.removed)


def _guard_works(last: Choice, own: list[Choice], current: list[Choice]) -> bool:
    """Whether the chart still renders what is served once the last of its old versions is gone."""
    release = last.api.breaks_in
    assert release
    if any(can_render(choice.branch, release) for choice in own if not choice.api.removed):
        return True
    steps_aside = not any(
        can_render(choice.branch, release) and is_understood(choice.branch, release)
        for choice in own
    )
    has_heir = any(can_render(choice.branch, release) for choice in current)
    return steps_aside and (has_heir or not last.api.successor)


def _fix(
    found: Object, api: Api, workspace: Workspace, fixer: VersionFixer, *, is_guarded: bool
) -> Fix | None:
    """None if the fix for another object cures this one, too."""
    node = version_choices.headers(found, "apiVersion")[0]
    target = workspace.targets.of(api.product, found.path)
    final = [api, *api.successors()][-1]
    status, new = Status.MANUAL, None if is_guarded else _version_for_any_kind(found, target)
    if new:
        status, advice = Status.SAFE, f"Change to `{new.name}`."
    elif final.removed and (final is api or (target and final.is_gone_in(target))):
        advice = "The template may still render it, and it has no successor. Remove that branch."
    elif reason := reason_to_wait(api, target, workspace.options.upgrade_to):
        status, advice = Status.LATER, reason
    else:
        try:
            return fixer.fix(found, api)
        except NeedsPersonError as obstacle:
            advice = (
                f"No branch of its `.Capabilities` guard stays served. Add `{final.name}`."
                if is_guarded
                else "The template takes its version or kind from values or helpers. "
                f"Make it render `{final.name}`, with the fields of that version."
            )
            advice = f"{advice} {obstacle.reason}".strip()
    spotted = spot(found, api, workspace, status, advice=advice, needs=new.needs if new else ())
    return Fix([spotted], [Set(node, new.name)] if new else [])


def _version_for_any_kind(found: Object, target: Version | None) -> Api | None:
    """If only the kind is chosen, a new version that suits every kind with no other change."""
    if target is None or not version_choices.has_one_version(found):
        return None
    olds = [api for api in APIS.values() if api.name == found.api_version]
    if len({old.successor_name for old in olds}) != 1:
        return None
    is_simple = all(
        old.conversion in _VERSION_ONLY and old.destination(target) is old.successor for old in olds
    )
    return olds[0].successor if is_simple else None
