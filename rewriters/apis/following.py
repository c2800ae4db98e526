"""Carries an upgrade into the patches, targets and replacements that refer to the object."""

import re
from collections.abc import Mapping, Sequence

from rewriters.apis import fields
from rewriters.apis.change import Change, Role, starts_with
from rewriters.apis.conversions.ingress import PORT_STEP, port_key, port_keys
from rewriters.apis.upgrades import Upgrade
from rewriters.findings import code
from rewriters.fixes import NeedsPersonError
from rewriters.kustomize.layers import pointer_steps
from rewriters.kustomize.links import Link
from rewriters.text import Node
from rewriters.text.edits import Set

# kustomize has a schema for apps/v1 that merges these by key, but none for the betas.
_MERGED_LISTS = re.compile(
    r"containers|initContainers|ephemeralContainers|volumes|imagePullSecrets|hostAliases"
    r"|topologySpreadConstraints|finalizers|ownerReferences"
)
_DOTTED_STEP = re.compile(r"\[[^\]]*\]|[^.\[]+")
_SLASHED_STEP = re.compile(r"(?:\\/|[^/\[\]])+")


def follow(link: Link, upgrade: Upgrade, peers: Sequence[Node]) -> Change:
    """The edits to the link's own text, or `NeedsPersonError` if it cannot follow."""
    if link.is_unreadable:
        raise NeedsPersonError("It cannot be read.")
    role = Role.MERGE_PATCH if link.body else Role.PATCH_VALUE
    change = Change(upgrade.change.workspace, role, peers=peers)
    if link.body:
        for conversion in upgrade.conversions:
            conversion.convert(link.body, change)
    for operation in link.operations:
        _follow_operation(operation, upgrade, change)
    for path in link.field_paths:
        pattern = _SLASHED_STEP if link.separator == "/" else _DOTTED_STEP
        _follow_path(path, list(pattern.finditer(path.value)), link.separator, upgrade, change)
    return change


def respect_guards(link: Link, upgrade: Upgrade) -> None:
    """Raise if the link touches something that the object's own edits depend on."""
    change = upgrade.change
    if link.body and change.merges_lists_anew:
        for node in link.body.walk():
            replaces = any(item.text_at("$patch") == "replace" for item in node.children)
            if _MERGED_LISTS.fullmatch(node.key) and node.is_sequence and not replaces:
                raise NeedsPersonError(
                    f"Its list `{node.key}` replaces the object's today, but under apps/v1 "
                    "kustomize merges the two. Add the item `- $patch: replace` to keep the result."
                )
    for pattern, reason in change.guards.items():
        guarded = fields.steps_of(pattern)
        touched = link.body is not None and any(fields.anything_at(link.body, guarded))
        paths = [pointer_steps(operation.text_at("path")) for operation in link.operations]
        touched = touched or any(starts_with(p, guarded) or starts_with(guarded, p) for p in paths)
        slashed = (path.value.replace(link.separator, "/") for path in link.field_paths)
        is_written = link.node.key == "select"
        touched = touched or any(
            path.startswith(pattern) and (is_written or "metadata/" not in pattern)
            for path in slashed
        )
        if touched:
            raise NeedsPersonError(f"It touches `{'.'.join(guarded)}`, and {reason}.")


def _follow_operation(operation: Node, upgrade: Upgrade, change: Change) -> None:
    value = operation.get("value")
    steps = pointer_steps(operation.text_at("path"))
    if steps[:1] == ["apiVersion"]:
        raise NeedsPersonError("It sets the apiVersion itself.")
    for pointer in filter(None, map(operation.get, ("path", "from"))):
        _follow_path(
            pointer, list(re.finditer("[^/]+", pointer.value)), "/", upgrade, change, value
        )
    if value and not value.is_scalar:
        for conversion in upgrade.conversions:
            conversion.convert(value, change, at=steps)


def _follow_path(
    path: Node,
    steps: list[re.Match[str]],
    separator: str,
    upgrade: Upgrade,
    change: Change,
    value: Node | None = None,
) -> None:
    # Places in lists are passed over, since some kinds of path leave them out.
    named = [step for step in steps if not re.fullmatch(r"[-*]|\d+|\[.*", step[0])]
    renames: Mapping[str, str | None] = {
        pattern.replace("/*", ""): new
        for conversion in upgrade.conversions
        for pattern, new in conversion.paths.items()
    }
    text = path.value
    for count in range(len(named), 0, -1):
        step, old = named[count - 1], "/".join(step[0] for step in named[:count])
        if old not in renames:
            continue
        new = _with_port_type(change, value) if renames[old] == PORT_STEP else renames[old]
        if new is None:
            raise NeedsPersonError(f"Its path {code(path.value)} has no equal in the new version.")
        text = text[: step.start()] + new.replace("/", separator) + text[step.end() :]
    if text != path.value:
        change.edits.append(Set(path, text))


def _with_port_type(change: Change, value: Node | None) -> str | None:
    keys = port_keys(list(change.peers)) | ({port_key(value)} if value else set())
    return PORT_STEP.replace("?", keys.pop()) if len(keys) == 1 else None
