"""CustomResourceDefinitions: fields move under each version, and nothing stored may be pruned."""

import json
import re

from rewriters.migrations import fields
from rewriters.migrations.change import (
    Change,
    Conversion,
    Role,
    fill,
    is_blank,
    is_set,
    moves,
    refuse_both,
)
from rewriters.migrations.conversions.schemas import PRESERVE, open_schema
from rewriters.model import limits
from rewriters.model.findings import code
from rewriters.text import Node
from rewriters.text.edits import Insert, Moved, Remove, Set, Value, put, replace
from rewriters.text.nodes import remembered
from rewriters.workspace.fixes import NeedsPersonError

_PER_VERSION = {
    "additionalPrinterColumns": "additionalPrinterColumns",
    "subresources": "subresources",
    "validation": "schema",
}
_OPEN_SCHEMA: Value = {"type": "object", PRESERVE: True}
_PROTECTED_GROUP = re.compile(r"(.*\.)?(k8s|kubernetes)\.io")
_APPROVAL = "api-approved.kubernetes.io"
_ARGO_STEP = (
    "If Argo CD 3 syncs these CRDs, list `spec.preserveUnknownFields` under "
    "`ignoreDifferences`: the server never returns `false`, so they would show as OutOfSync."
)
_ANNOTATION_LIMIT = 256 * 1024
_BYTES_PER_EDIT = len(f'"{PRESERVE}":true,')


def _definition(node: Node, change: Change) -> None:
    spec = fields.mapping(node, "spec")
    if change.role is Role.HALF_MIGRATED:
        if not (spec and spec.get("names") and any(map(spec.get, ["version", *_PER_VERSION]))):
            return
        versions = fields.items(spec, "versions")
        # With a schema for each version, it may well be live as v1 and pruning already.
        is_old = not versions or not all(version.get("schema") for version in versions)
    elif not (spec and fields.mapping(spec, "names") and fields.scalar(spec, "group")):
        raise NeedsPersonError(
            "It has no group or names, so it is a fragment, yet no kustomization here uses it as "
            "a patch. Change it together with the definition that it patches."
        )
    else:
        is_old = True
    _refuse_protected_group(node, spec)
    if node.text_at("metadata", "annotations", "helm.sh/hook") == "crd-install":
        change.caution(
            "Helm 3 and later skip the hook `crd-install`, and so this CRD. Move it to the "
            "chart's `crds/`, or remove the hook."
        )
    if not is_set(spec, ["scope"]):
        change.do("write out `scope`", fill(spec, ["scope"], "Namespaced", spec.get("names")))
    if is_old and not _prunes(spec):
        keep_unknown_fields(node, change)
    _move_under_versions(spec, change)
    reason = "the fields of its versions move"
    change.guards |= {f"spec/{key}": reason for key in ("version", "versions", *_PER_VERSION)}


def _prunes(spec: Node) -> bool:
    flag = fields.literal(spec, "preserveUnknownFields") and spec.get("preserveUnknownFields")
    if flag and not isinstance(flag.data(), bool):
        raise NeedsPersonError(
            "`preserveUnknownFields` is neither true nor false. Mend that first."
        )
    return bool(flag and not flag.data())


def keep_unknown_fields(node: Node, change: Change) -> None:
    """Say `preserveUnknownFields: false`, and open the schemas so that this prunes nothing."""
    spec = fields.mapping(node, "spec")
    assert spec
    holders = [fields.mapping(spec, "validation")]
    holders += (fields.mapping(version, "schema") for version in _versions(spec))
    for holder in filter(None, holders):
        if strange := holder.entries().keys() - {"openAPIV3Schema"}:
            raise NeedsPersonError(
                f"{code(min(strange))} stands beside `openAPIV3Schema`, where it never had an "
                "effect, and v1 refuses it. Move it into the schema or delete it."
            )
        if schema := fields.mapping(holder, "openAPIV3Schema"):
            change.do("keep unknown fields at every level", open_schema(schema))
    flag = fields.scalar(spec, "preserveUnknownFields")
    before = spec.get("versions") or spec.get("validation") or spec.get("version")
    edits = [Set(flag, False)] if flag else put(spec, ["preserveUnknownFields"], False, before)
    change.do("set `preserveUnknownFields: false`", edits)
    reason = "every level of its schema must keep unknown fields"
    change.guards |= {"spec/preserveUnknownFields": reason, "spec/versions": reason}
    if not any(layer.is_flux for layer in change.layers):
        change.steps[_ARGO_STEP] = None
    _warn_if_too_large_to_apply(node, change)


def _versions(spec: Node) -> list[Node]:
    return list(fields.mappings_at(spec, ["versions", "*"]))


def _move_under_versions(spec: Node, change: Change) -> None:
    phrase = "move the schema, columns and subresources under each version"
    shared: dict[str, Value] = {}
    present = [found for key in _PER_VERSION if (found := fields.entry(spec, key))]
    for found in sorted(present, key=lambda node: node.start):
        if found.is_null or (found.key == "validation" and not _has_schema(found)):
            change.do(phrase, [Remove(found)])
        else:
            shared[_PER_VERSION[found.key]] = Moved(found)
    name, versions = fields.scalar(spec, "version"), _versions(spec)
    if versions:
        _refuse_too_many_copies(present, len(versions))
        change.drop(spec, "version")
        for version in versions:
            for key, value in shared.items():
                refuse_both(version, "a shared one for all versions", key)
                change.do(phrase, [Insert(version, key, value)])
            if "schema" not in shared and not _has_schema(version.get("schema")):
                change.do(phrase, put(version, ["schema", "openAPIV3Schema"], _OPEN_SCHEMA))
        return
    if name is None:
        raise NeedsPersonError("It names no version. Add `spec.versions`.")
    shared.setdefault("schema", {"openAPIV3Schema": _OPEN_SCHEMA})
    version_entry = {"name": Moved(name), "served": True, "storage": True, **shared}
    if empty := spec.get("versions"):
        change.do(phrase, [Remove(empty)])
    # The schema is the bulk of the text, so the list takes its place.
    change.do(phrase, replace(spec.get("validation") or name, "versions", [version_entry]))


def _refuse_too_many_copies(shared: list[Node], copies: int) -> None:
    if copies == 1:
        return
    size = sum(node.end - node.start for node in shared)
    values = sum(1 for node in shared for _ in node.walk())
    if copies * size > limits.FILE_BYTES or copies * values > limits.FILE_NODES:
        raise NeedsPersonError(
            f"v1 needs a copy of the schema for each of its {copies:,} versions, which would be "
            "past the limits on a file. Drop the versions that are out of use."
        )


def _has_schema(holder: Node | None) -> bool:
    return holder is not None and fields.mapping(holder, "openAPIV3Schema") is not None


def _refuse_protected_group(node: Node, spec: Node) -> None:
    approval = node.text_at("metadata", "annotations", _APPROVAL)
    group = fields.literal(spec, "group")
    if _PROTECTED_GROUP.fullmatch(group) and not re.match(r"unapproved|\w+://[^/]", approval):
        raise NeedsPersonError(
            f"v1 reserves the group {code(group)} for approved APIs, a claim that only its owner "
            "can make. Take the owner's v1 definition, or add the annotation below, and k8sfix "
            "does the rest.",
            f"metadata:\n  annotations:\n    {_APPROVAL}: unapproved  # or the approval's URL",
        )


def _warn_if_too_large_to_apply(node: Node, change: Change) -> None:
    growth = _BYTES_PER_EDIT * len(change.edits)
    if node.end - node.start + growth < _ANNOTATION_LIMIT:
        return
    size = _size_as_json(node)
    if size <= _ANNOTATION_LIMIT < size + growth:
        change.caution(
            "The definition grows past the 256 KiB that client-side `kubectl apply` can record. "
            "Apply it with `--server-side`, as Flux does."
        )


@remembered
def _size_as_json(node: Node) -> int:
    return len(json.dumps(node.data(), separators=(",", ":")))


def _column(column: Node, change: Change) -> None:
    change.rename(column, "JSONPath", "jsonPath")


def _conversion(conversion: Node, change: Change) -> None:
    webhook = moves(
        conversion,
        {
            "webhookClientConfig": "clientConfig",
            "conversionReviewVersions": "conversionReviewVersions",
        },
    )
    if not webhook:
        return
    is_webhook = fields.literal(conversion, "strategy") == "Webhook"
    declared = [conversion.at("webhook", "conversionReviewVersions")]
    declared += (peer.at("spec", "conversion", "conversionReviewVersions") for peer in change.peers)
    if is_webhook and not any(declared):
        listed = conversion.get("conversionReviewVersions")
        if listed is None or is_blank(listed):
            change.drop(conversion, "conversionReviewVersions")
            webhook["conversionReviewVersions"] = ["v1beta1"]
    change.gather("nest the conversion webhook", conversion, "webhook", webhook)


def _cure_true(node: Node, change: Change) -> None:
    flag = node.at("spec", "preserveUnknownFields")
    if flag and flag.is_scalar and flag.data() is True:
        keep_unknown_fields(node, change)
        spec = fields.mapping(node, "spec")
        assert spec
        for version in _versions(spec):
            if not _has_schema(version.get("schema")):
                edits = put(version, ["schema", "openAPIV3Schema"], _OPEN_SCHEMA)
                change.do("add an open schema", edits)


def _cure_defaults(node: Node, change: Change) -> None:
    spec = node.get("spec")
    if not (spec and spec.get("names")) or spec.get("preserveUnknownFields"):
        return
    defaults = (n for n in spec.walk() if n.key == "default" and n.parent)
    if any(n.parent and n.parent.key != "properties" for n in defaults):
        keep_unknown_fields(node, change)
        change.caution(
            "If the live definition was created as v1, it prunes unknown fields today, and will "
            "keep them from now on."
        )


CURE_TRUE = Conversion("", whole=_cure_true)
CURE_DEFAULTS = Conversion("", whole=_cure_defaults)

CONVERSIONS = {
    "crd": Conversion(
        "Schema, columns and subresources move under each version. Every level of the schema "
        "keeps unknown fields, and `preserveUnknownFields` is set to `false`.",
        whole=_definition,
        parts={
            "spec/additionalPrinterColumns/*": _column,
            "spec/versions/*/additionalPrinterColumns/*": _column,
            "spec/conversion": _conversion,
        },
        paths={
            "spec/conversion/webhookClientConfig": "webhook/clientConfig",
            "spec/conversion/conversionReviewVersions": "webhook/conversionReviewVersions",
        },
    )
}
