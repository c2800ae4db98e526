"""Patches and selectors that name an old version, or old fields, but follow no old object here."""

from collections.abc import Iterator
from functools import partial

from rewriters.apis.change import Change, Role
from rewriters.apis.table import APIS, Api
from rewriters.apis.upgrades import (
    advice_to_wait,
    conversions_between,
    conversions_into,
    message_for,
    rule_for,
)
from rewriters.findings import Status
from rewriters.fixes import Fix, NeedsPersonError
from rewriters.kustomize.links import Link
from rewriters.kustomize.selectors import Selector
from rewriters.repository.file import Object
from rewriters.repository.workspace import Workspace
from rewriters.text import Node
from rewriters.text.edits import UneditableError


def stale_link(
    link: Link, picked: list[Object], named: list[Object], workspace: Workspace
) -> Iterator[Fix]:
    # What a post-renderer patches comes from the chart, and a configuration may list any kind.
    selectors = [s for s in link.selectors if s.layer.is_kustomization or s.layer.is_flux]
    if not selectors or link.separator == "/":
        return
    if picked:
        yield from _old_fields(link, picked, workspace)
    elif api := _old_api(selectors[0]):
        yield _old_version(link, selectors[0], api, named, workspace)


def _old_api(selector: Selector) -> Api | None:
    node = selector.node
    candidates = [
        api
        for api in APIS.values()
        if api.kind == selector.kind and selector.fits(api.name, api.kind)
    ]
    names_version = node.get("apiVersion") or node.get("version") or node.get("group")
    is_old = names_version and candidates and all(api.removed for api in candidates)
    return candidates[0] if is_old else None


def _old_version(
    link: Link, selector: Selector, old: Api, named: list[Object], workspace: Workspace
) -> Fix:
    node = next(filter(None, map(selector.node.get, ("apiVersion", "version", "group"))))
    target = workspace.target(old.product, node)
    finding = partial(
        workspace.finding,
        node,
        rule_for(old),
        message=message_for(old, target),
        detail=f"{old.name} {selector.kind} {selector.name}",
        breaks_in=old.breaks_in,
    )
    moved_to = {APIS.get((found.api_version, found.kind)) for found in named}
    new = moved_to.pop() if len(moved_to) == 1 else None
    if new is None or new not in old.successors():
        if target and old.successor and not old.is_gone_in(target) and not old.destination(target):
            return Fix.of(node, finding(Status.LATER, advice=advice_to_wait(old, target)))
        advice = (
            "This refers to an object that is not in this repository. Change it when the remote "
            "base or chart changes, or delete it if the object is gone."
        )
        return Fix.of(node, finding(Status.MANUAL, advice=advice))
    if not all(selector.is_header for selector in link.selectors):
        advice = (
            f"Its object has moved to `{new.name}`, so this no longer matches it. Change the "
            "version to bring it back into effect, or delete it."
        )
        return Fix.of(node, finding(Status.MANUAL, advice=advice))
    change = Change(workspace, Role.MERGE_PATCH, peers=[found.node for found in named])
    try:
        for conversion in conversions_between(old, new):
            conversion.convert(link.node, change)
    except (NeedsPersonError, UneditableError) as obstacle:
        return Fix.of(node, finding(Status.MANUAL, advice=str(obstacle)))
    caution = "The build fails today, since this patch was left behind when its object moved."
    advice = f"Change the patch to `{new.name}`, like its object."
    review = finding(Status.REVIEW, advice=advice, cautions=(caution, *change.cautions))
    return Fix.of(node, review, [*change.edits, *selector.follow(new.name)])


def _old_fields(link: Link, picked: list[Object], workspace: Workspace) -> Iterator[Fix]:
    """A merge patch with an old body, on objects that are current."""
    apis = {APIS.get((found.api_version, found.kind)) for found in picked}
    api = apis.pop() if len(apis) == 1 else None
    if link.body is None or api is None or api.is_old:
        return
    change = Change(workspace, Role.HALF_MIGRATED, [s.layer for s in link.selectors])
    try:
        for conversion in conversions_into(api):
            conversion.convert_parts(link.body, change)
    except (NeedsPersonError, UneditableError):
        return  # a patch is partial by nature, so what it lacks is no finding
    if change.edits:
        node: Node = link.body.get("apiVersion") or link.body
        finding = workspace.finding(
            node,
            "old-fields",
            Status.REVIEW if change.cautions else Status.SAFE,
            message=f"This patch of a `{api.name}` {api.kind} has the fields of an older version.",
            advice=change.advice,
            cautions=tuple(change.cautions),
            detail=link.selectors[0].name,
        )
        yield Fix.of(node, finding, change.edits)
