"""Fields in which one object names the apiVersion of another."""

from collections.abc import Iterator
from functools import partial

from rewriters.migrations import fields
from rewriters.migrations.upgrades import reason_to_wait
from rewriters.model.apis import APIS, Api
from rewriters.model.findings import Status
from rewriters.model.releases import Product, Release, Version
from rewriters.repository.file import Object
from rewriters.text import Node
from rewriters.text.edits import Insert, Set
from rewriters.workspace import Workspace
from rewriters.workspace.fixes import Fix

_SCALE_TARGETS = {
    "HorizontalPodAutoscaler": "spec/scaleTargetRef",
    "ScaledObject": "spec/scaleTargetRef",
    "VerticalPodAutoscaler": "spec/targetRef",
}
_LOOKED_UP_AS_WRITTEN = "spec/resources/*"
_IN_FLUX = (
    _LOOKED_UP_AS_WRITTEN,
    "spec/healthChecks/*",
    "spec/eventSources/*",
    "spec/sourceRef",
    "spec/chartRef",
    "spec/chart/spec/sourceRef",
)
_SCALABLE = ("Deployment", "ReplicaSet", "StatefulSet")
_MAY_START_SCALING = "If the autoscaler could not find its target until now, it starts to scale it."
_NEEDS_A_GROUP = Release(Product.KUBERNETES, Version(1, 34))


def check(workspace: Workspace) -> Iterator[Fix]:
    for file in workspace.checked_files:
        for found in file.objects:
            if pattern := _SCALE_TARGETS.get(found.kind):
                for reference in fields.anything_at(found.node, fields.steps_of(pattern)):
                    yield from _scale_target(reference, found, workspace)
            elif ".toolkit.fluxcd.io/" in found.api_version:
                for pattern in _IN_FLUX:
                    for reference in fields.anything_at(found.node, fields.steps_of(pattern)):
                        yield from _flux_reference(reference, pattern, workspace)


def _api_of(reference: Node) -> Api | None:
    return APIS.get((reference.text_at("apiVersion"), reference.text_at("kind")))


def _scale_target(reference: Node, scaler: Object, workspace: Workspace) -> Iterator[Fix]:
    """Only the group is used, so an old version of the right group is left alone."""
    api, version = _api_of(reference), reference.get("apiVersion")
    if version and "{{" in reference.text_at("kind"):  # all that `extensions` scaled went one way
        api = APIS.get((version.value, _SCALABLE[0]))
    if api and api.group == "extensions":
        yield from _upgrade(reference, api, workspace, breaks=True)
    elif version and reference.source.template and fields.is_computed(version):
        yield from _chosen_version(reference, version, scaler, workspace)
    elif _lacks_group(reference, scaler) and not workspace.graph.patches_in(scaler.path):
        yield _add_group(reference, workspace)


def _chosen_version(
    reference: Node, version: Node, scaler: Object, workspace: Workspace
) -> Iterator[Fix]:
    from rewriters.migrations.version_choices import choices_of  # a plain manifest needs none

    named = Object(reference, scaler.path, version.value, reference.text_at("kind"), "", "")
    apis = [choice.api for choice in choices_of(named, workspace)]
    if apis and all(api.group == "extensions" for api in apis):
        for fix in _upgrade(reference, apis[0], workspace, breaks=True):
            reason = "The template takes the version from values or a helper."
            yield fix.left_to_a_person(reason) if fix.edits else fix


def _lacks_group(reference: Node, scaler: Object) -> bool:
    return (
        scaler.kind == "HorizontalPodAutoscaler"
        and scaler.node.at("spec", "maxReplicas") is not None  # or else it is a fragment
        and reference.text_at("apiVersion") in ("", "v1")
        and reference.text_at("kind") in _SCALABLE
        and not fields.is_computed(reference)
    )


def _add_group(reference: Node, workspace: Workspace) -> Fix:
    node = reference.get("apiVersion")
    cautions = (_MAY_START_SCALING,) if reference.text_at("apiVersion") else ()
    finding = workspace.finding(
        node or reference,
        "api-reference",
        Status.REVIEW if cautions else Status.SAFE,
        message="`scaleTargetRef` names no API group, which new autoscalers must.",
        advice="Point the reference at `apps/v1`.",
        cautions=cautions,
        breaks_in=_NEEDS_A_GROUP,
    )
    insert = Insert(reference, "apiVersion", "apps/v1", before=reference.get("kind"))
    return Fix.of(node or reference, finding, [Set(node, "apps/v1") if node else insert])


def _flux_reference(reference: Node, pattern: str, workspace: Workspace) -> Iterator[Fix]:
    api = _api_of(reference)
    if api and api.removed and api.successor:
        leaves_group = api.group != api.successors()[-1].group
        yield from _upgrade(
            reference, api, workspace, breaks=leaves_group or pattern == _LOOKED_UP_AS_WRITTEN
        )


def _upgrade(reference: Node, old: Api, workspace: Workspace, *, breaks: bool) -> Iterator[Fix]:
    node = reference.get("apiVersion")
    target = workspace.target(old.product, reference)
    if not (node and target and old.successor):
        return
    finding = partial(
        workspace.finding,
        node,
        "api-reference",
        message=f"A reference names `{old.name}` {old.kind}, which {old.breaks_in} removes.",
        detail=f"{reference.path()} {old.name}",
        breaks_in=old.breaks_in if breaks else None,
    )
    if new := old.destination(target, workspace.options.upgrade_to.get(old.product)):
        advice = f"Point the reference at `{new.name}`."
        fixed = finding(Status.SAFE, advice=advice, needs=new.needs)
        yield Fix.of(node, fixed, [Set(node, new.name)])
    elif breaks and (reason := reason_to_wait(old, target, workspace.options.upgrade_to)):
        yield Fix.of(node, finding(Status.LATER, advice=reason))
