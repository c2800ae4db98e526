"""Ingress, from either beta to v1."""

import re

from rewriters.migrations import fields, templates
from rewriters.migrations.change import Change, Conversion, Role, fill, is_set, refuse_both
from rewriters.model.findings import code
from rewriters.text import Node
from rewriters.text.edits import Insert, Moved, Value
from rewriters.workspace.fixes import NeedsPersonError

_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = re.compile(rf"{_LABEL}(\.{_LABEL})*")
_PORT_NAME = re.compile(rf"(?=.*[a-z]){_LABEL}")
_OLD_PATH_TYPE = "ImplementationSpecific"
_MOVE = "move each backend's name and port under `service`"
_BACKENDS = ("spec/backend", "spec/defaultBackend", "spec/rules/*/http/paths/*/backend")

# Stands in a path until the type of the port is known.
PORT_STEP = "service/port/?"


def port_key(port: Node) -> str:
    """Whether v1 files this port under `number` or `name`."""
    value = port.data()
    if fields.is_computed(port) or "$" in port.value:
        raise NeedsPersonError(
            f"The port {code(port.value)} depends on values, and v1 must be told whether it is a "
            "number or a name.",
            "service:\n  name: ...\n  port:\n    number: ...  # or name: ...",
        )
    if type(value) is int and 0 < value < 65536:
        return "number"
    if isinstance(value, str) and _PORT_NAME.fullmatch(value):
        return "name"
    raise NeedsPersonError(
        f"The port {code(port.value)} is neither a bare number nor a port name, so no version "
        "accepts it. If it is a number in quotes, remove them."
    )


def port_keys(objects: list[Node]) -> set[str]:
    paths = [fields.steps_of(f"{backend}/servicePort") for backend in _BACKENDS]
    return {
        port_key(p) for node in objects for path in paths for p in fields.anything_at(node, path)
    }


def _key_in_chart(port: Node, change: Change) -> str:
    if not port.source.template:
        return ""
    from rewriters.migrations import chart_ingresses  # a plain manifest need not load it

    is_number = templates.is_port_number(port, change.workspace)
    return "number" if is_number else chart_ingresses.port_key(port)


def _backend(backend: Node, change: Change) -> None:
    if backend.source.template and change.role is Role.OBJECT:
        from rewriters.migrations import chart_ingresses

        if chart_ingresses.has_arms(backend):
            keys = {
                port: _key_in_chart(port, change) or port_key(port)
                for port in backend.children
                if port.key == "servicePort"
            }
            change.do(_MOVE, chart_ingresses.convert_line_by_line(backend, keys))
            return
    name, port = fields.scalar(backend, "serviceName"), fields.scalar(backend, "servicePort")
    if not any(found and found.data() for found in (name, port)):
        if change.role is not Role.MERGE_PATCH:  # beside a `resource`, these meant no service
            change.drop(backend, "serviceName")
            change.drop(backend, "servicePort")
        return
    refuse_both(backend, "serviceName" if name else "servicePort", "service")
    is_merged = change.role is Role.MERGE_PATCH and backend.parent is backend.document.get("spec")
    if not (name and port) and not is_merged:
        raise NeedsPersonError(
            "A backend needs both `serviceName` and `servicePort`. Add the other."
        )
    service: dict[str, Value] = {"name": Moved(name)} if name else {}
    if port:
        key = _key_in_chart(port, change) or port_key(port)
        if is_merged and port_keys(list(change.peers)) - {key}:
            raise NeedsPersonError("A port number and a port name would merge into one backend.")
        service["port"] = {key: Moved(port)}
    first = min(filter(None, (name, port)), key=lambda node: node.start)
    # One edit for each visit: a backend that aliases share changes only if every user asks.
    edit = Insert(backend, "service", service, before=first)
    change.do(_MOVE, [edit])


def _spec(spec: Node, change: Change) -> None:
    change.rename(spec, "backend", "defaultBackend")
    _written_items(spec, change)
    for tls in spec.items_at("tls") if change.role is not Role.HALF_MIGRATED else ():
        secret = tls.text_at("secretName")
        if secret and not _is_substituted(secret) and not _SUBDOMAIN.fullmatch(secret):
            raise NeedsPersonError(
                f"v1 refuses the `secretName` {code(secret)}. It must be the plain name of a "
                "Secret in the Ingress's own namespace."
            )


def _rule(rule: Node, change: Change) -> None:
    """The betas did not validate what stood under a wildcard host."""
    if change.role is Role.HALF_MIGRATED or not rule.text_at("host").startswith("*"):
        return
    http = fields.mapping(rule, "http")
    entries = fields.items(http, "paths")
    if http and not (entries and all(map(_is_valid_path, entries))):
        raise NeedsPersonError(
            "A path or backend under a wildcard host is invalid, which v1 no longer overlooks."
        )


def _is_valid_path(entry: Node) -> bool:
    path, name = entry.text_at("path") or "/", entry.text_at("backend", "serviceName")
    has_backend = re.fullmatch(f"(?=[a-z]){_LABEL}", name) or entry.at("backend", "resource")
    return bool(path.startswith("/") and has_backend) or _is_substituted(path + name)


def _written_items(holder: Node, change: Change) -> None:
    if change.role is not Role.OBJECT:  # nothing says which version they are written for
        return
    for items in (child for child in holder.children if fields.item_writers(child)):
        from rewriters.migrations import chart_ingresses

        edits = chart_ingresses.convert_as_they_render(items, change.workspace)
        change.do(f"convert the {items.key} that values or helpers add, as they render", edits)


def _path(path: Node, change: Change) -> None:
    backend, written = fields.entry(path, "backend"), path.get("pathType")
    if written and path.source.template and change.role is Role.OBJECT:
        from rewriters.migrations.late_edits import default_where_absent, default_where_empty

        if unset := default_where_empty(written, _OLD_PATH_TYPE, change.workspace):
            change.do("write out the old default `pathType`", unset)
        if otherwise := default_where_absent(written, f"pathType: {_OLD_PATH_TYPE}"):
            change.do("write out the old default `pathType`", [otherwise])
            return
    if backend and not is_set(path, ["pathType"]):
        # In front of an item's first key, it would take the dash and change that line too.
        goes_last = backend is path.children[0] and not path.source.template
        edits = fill(path, ["pathType"], _OLD_PATH_TYPE, None if goes_last else backend)
        change.do("write out the old default `pathType`", edits)


def _is_substituted(text: str) -> bool:
    return "$" in text or "{{" in text


CONVERSIONS = {
    "ingress": Conversion(
        "Backends move under `service`, `backend` becomes `defaultBackend`, and "
        "`pathType: ImplementationSpecific` is written out.",
        parts={
            "spec": _spec,
            "spec/rules/*": _rule,
            "spec/rules/*/http": _written_items,
            "spec/rules/*/http/paths/*": _path,
            **dict.fromkeys(_BACKENDS, _backend),
        },
        paths={
            "spec/backend": "defaultBackend",
            **{f"{backend}/serviceName": "service/name" for backend in _BACKENDS},
            **{f"{backend}/servicePort": PORT_STEP for backend in _BACKENDS},
        },
    )
}
