"""Decides, for one object on its own, where it should go and what that takes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache

from rewriters.migrations import fields, templates
from rewriters.migrations.change import BreaksAnywayError, Change, Conversion, Role
from rewriters.migrations.conversions import conversion_of
from rewriters.migrations.fields import UnclearError
from rewriters.model.apis import APIS, Api, apis_with
from rewriters.model.findings import code
from rewriters.model.migrations import CUSTOM_RULE
from rewriters.model.options import Versions
from rewriters.model.releases import Product, Release, Version
from rewriters.repository.file import Object
from rewriters.repository.paths import FLUX_GENERATED_NAMES
from rewriters.targets.assumptions import surest_successor
from rewriters.text.edits import Reword, Set, UneditableError
from rewriters.text.nodes import Kind
from rewriters.workspace import Workspace
from rewriters.workspace.fixes import NeedsPersonError

_SCHEMA_COMMENT = re.compile(r"#\s*yaml-language-server:\s*\$schema=\S+")
_CRD = APIS["apiextensions.k8s.io/v1", "CustomResourceDefinition"]
_TOP_FIELDS = {
    **dict.fromkeys(("metadata", "spec", "roleRef"), Kind.MAPPING),
    **dict.fromkeys(("rules", "subjects"), Kind.SEQUENCE),
}
_A_TOOL_PRUNES = (
    "A tool that tracks objects by group, and prunes, may delete the object along with its old "
    "entry."
)
_FLUX_PRUNES = (
    "Flux tracks objects by group, so with `prune` on it may delete the object along with its old "
    "entry. To be safe, first annotate it with `kustomize.toolkit.fluxcd.io/prune: disabled`."
)
_FLUX_STEP = (
    "Flux must run the release that the result needs before this is merged. Before any "
    "upgrade that removes versions, run `flux migrate` on the cluster for its stored objects."
)


@dataclass(eq=False)
class Upgrade:
    object: Object
    rule: str
    message: str
    old: Api
    new: Api  # the same as `old` if only the fields change
    change: Change
    conversions: list[Conversion] = field(default_factory=list)
    obstacle: NeedsPersonError | None = None
    waits_for: str = ""  # the advice of a `later` finding

    @property
    def can_go(self) -> bool:
        return not (self.obstacle or self.waits_for)

    @property
    def is_due(self) -> bool:
        """Of a repair: whether the object is known to need it."""
        is_clear = self.obstacle and not isinstance(self.obstacle, UnclearError)
        return bool(self.change.edits or is_clear)


def rule_for(api: Api) -> str:
    if api.migration:
        return CUSTOM_RULE
    if api.product in (Product.KUBERNETES, Product.FLUX):
        return f"{api.product}-api"
    return "optional-api" if api.is_optional else "operator-api"


def message_for(api: Api, target: Version | None) -> str:
    name = f"`{api.name}` {api.kind}"
    if api.migration and api.migration.message:
        return api.migration.message
    if api.breaks_in:
        tense = "was" if target and api.is_gone_in(target) else "is"
        return f"{name} {tense} removed in {api.breaks_in}."
    if api.deprecated:
        return f"{name} is deprecated since {Release(api.product, api.deprecated)}."
    return f"{name} has a newer version."


def advice_to_wait(api: Api, target: Version) -> str:
    final = api.successors()[-1]
    deadline = f", and must before {api.removed}" if api.removed else ""
    return (
        f"It can move to `{final.name}` from {final.needs[0]}{deadline}. "
        f"The target is {api.product.label} {target}."
    )


def reason_to_wait(api: Api, target: Version | None, goals: Versions | None = None) -> str:
    """Empty unless the target still serves the version, and not yet its successor."""
    goal = (goals or {}).get(api.product)
    if target and api.successor and not (api.is_gone_in(target) or api.destination(target, goal)):
        return advice_to_wait(api, target)
    return ""


@lru_cache(4096)
def conversions_between(old: Api, new: Api) -> list[Conversion]:
    way = [old, *old.successors()]
    return [conversion_of(api) for api in way[: way.index(new)] if api.conversion]


def upgrades_for(found: Object, workspace: Workspace) -> Iterator[Upgrade]:
    """The first that is selected counts; the others get their turn once it is done."""
    apis = apis_with(workspace.options.migrations)
    api = apis.get((found.api_version, found.kind.removesuffix("List")))
    if api is None or templates.chooses_version(found, workspace):
        return
    if api.is_old and (upgrade := _upgrade(found, api, workspace)):
        yield upgrade
    yield from (repair for repair in _repairs(found, api, workspace) if repair.is_due)


def _repairs(found: Object, api: Api, workspace: Workspace) -> Iterator[Upgrade]:
    if not api.is_old and api.kind == found.kind and "old-fields" in workspace.rules:
        yield repair_of(found, api, workspace)
    if api is _CRD:
        from rewriters.migrations.conversions.crds import CURE_DEFAULTS, CURE_TRUE

        if (rule := "crd-preserve-unknown-fields") in workspace.rules:
            message = (
                "`preserveUnknownFields: true` is refused in a new v1 CRD, and beside defaults."
            )
            yield _repair(found, api, workspace, rule, message, [CURE_TRUE])
        if (rule := "crd-defaults") in workspace.rules:
            message = (
                "This CRD has defaults, which are refused if the live one was created as v1beta1."
            )
            yield _repair(found, api, workspace, rule, message, [CURE_DEFAULTS])


@cache
def conversions_into(api: Api) -> list[Conversion]:
    older = (other for other in APIS.values() if other.kind == api.kind and other.conversion)
    conversions = [conversion_of(other) for other in older if api in other.successors()]
    # Versions that share their steps, as the old workloads do, need them run only once.
    return list({tuple(c.parts.values()) or id(c): c for c in conversions}.values())


def _upgrade(found: Object, old: Api, workspace: Workspace) -> Upgrade | None:
    target = workspace.targets.of(old.product, found.path)
    final = [old, *old.successors()][-1]
    if not old.removed and old.deprecated and target and target < old.deprecated:
        return None
    goal = workspace.options.upgrade_to.get(old.product)
    new = old.destination(target, goal) if target else surest_successor(old)
    if old.migration and not old.migration.needs:
        new = final
    change = Change(workspace, Role.OBJECT, workspace.graph.above(found.path))
    upgrade = Upgrade(found, rule_for(old), message_for(old, target), old, new or final, change)
    upgrade.conversions = conversions_between(old, upgrade.new)
    if final.is_old and new is None and (final is old or (target and final.is_gone_in(target))):
        upgrade.obstacle = NeedsPersonError(conversion_of(final).summary)
        return upgrade
    _attempt(upgrade)
    if new and not upgrade.obstacle:
        _change_version(upgrade)
    elif workspace.files[found.path].name in FLUX_GENERATED_NAMES:
        upgrade.obstacle = NeedsPersonError(f"This file {workspace.lock_on(found.path)}.")
    elif target and not new and not isinstance(upgrade.obstacle, BreaksAnywayError):
        upgrade.waits_for = advice_to_wait(old, target)
    return upgrade


def repair_of(found: Object, api: Api, workspace: Workspace) -> Upgrade:
    """What an object still needs, if it has this current version."""
    message = f"This `{api.name}` {api.kind} is still written for an older version."
    return _repair(found, api, workspace, "old-fields", message, conversions_into(api))


def _repair(
    found: Object,
    api: Api,
    workspace: Workspace,
    rule: str,
    message: str,
    conversions: list[Conversion],
) -> Upgrade:
    change = Change(workspace, Role.HALF_MIGRATED, workspace.graph.above(found.path))
    upgrade = Upgrade(found, rule, message, api, api, change, conversions)
    _attempt(upgrade)
    return upgrade


def convert(found: Object, conversions: list[Conversion], change: Change) -> None:
    """Collect the edits in `change`, or raise."""
    with templates.as_called(found, change.workspace):
        for conversion in conversions:
            conversion.convert(found.node, change)
        change.edits = templates.fit(change.edits)
    if change.role is Role.OBJECT and change.workspace.chart_of(found.path) is not None:
        from rewriters.migrations.fading_conditions import refuse_fading_parts

        refuse_fading_parts(found, change.workspace)


def _attempt(upgrade: Upgrade) -> None:
    node, change = upgrade.object.node, upgrade.change
    try:
        if upgrade.object.kind != upgrade.old.kind:
            raise NeedsPersonError("Its items take their kind from the list. Give each its own.")
        if change.role is Role.OBJECT and not node.source.template:
            for key, kind in _TOP_FIELDS.items():
                fields.field(node, key, kind)
        convert(upgrade.object, upgrade.conversions, change)
    except NeedsPersonError as obstacle:
        upgrade.obstacle = obstacle.with_traceback(None)
    except UneditableError as error:
        upgrade.obstacle = NeedsPersonError(f"Not edited, because {error}.")


def _change_version(upgrade: Upgrade) -> None:
    old, new, change, node = upgrade.old, upgrade.new, upgrade.change, upgrade.object.node
    change.edits.append(Set(upgrade.object.version_node, new.name))
    change.phrases = {f"change to {code(new.name)}": None, **change.phrases}
    if old.migration and old.migration.caution:
        change.caution(old.migration.caution)
    if old.group != new.group and old.product is not Product.KUBERNETES:
        change.caution(
            f"In `{new.group}` it is a new object, which needs that group's CRDs and RBAC. The one "
            f"in `{old.group}` stays in the cluster until it is pruned or deleted."
        )
    elif old.group != new.group:
        pruning = _FLUX_PRUNES if change.workspace.uses_flux else _A_TOOL_PRUNES
        change.caution(f"The API group changes from `{old.group}` to `{new.group}`. {pruning}")
    if old.product is Product.FLUX:
        change.steps[_FLUX_STEP] = None
    if node.parent is None:
        change.edits += _follow_schema_comment(upgrade)


def _follow_schema_comment(upgrade: Upgrade) -> Iterator[Reword]:
    old, new, node = upgrade.old, upgrade.new, upgrade.object.node
    text = node.source.text
    start = max(0, node.start - 2000)
    comments = _SCHEMA_COMMENT.findall(text, start, node.start)
    if not comments or old.kind.lower() not in comments[-1].lower():
        return
    head, slash, name = comments[-1].rpartition("/")
    # The comment is often out of step with the object, so any superseded version counts.
    stale = {a.version for a in APIS.values() if a.kind == new.kind and new in a.successors()}
    name = re.sub(
        rf"(?<![a-z0-9])({'|'.join(map(re.escape, {old.version, *stale}))})(?![a-z0-9])",
        new.version,
        name,
    )
    if old.group != new.group and old.product is not Product.KUBERNETES:
        head = head.replace(f"/{old.group}", f"/{new.group}")
    elif old.group != new.group:  # catalogues name a built-in group by its first label
        name = name.replace(f"-{old.group.split('.')[0]}-", f"-{new.group.split('.')[0]}-")
    if head + slash + name != comments[-1]:
        yield Reword(node, comments[-1], head + slash + name)
