"""The parts of a chart's Ingress that only values decide. They are converted as they render."""

import re
from collections.abc import Iterator, Mapping
from textwrap import indent

from rewriters.migrations import fields
from rewriters.migrations.late_edits import piped_through
from rewriters.text import Node
from rewriters.text.actions import Action, Arm
from rewriters.text.edits import Splice, Verbatim
from rewriters.text.layout import line_end
from rewriters.workspace import Workspace

_OPERAND = re.compile(r"[$.][\w.]*")
_QUOTES = re.compile(r"\b(?:s?quote|toJson|toYaml)\b")
_CALL = re.compile(r"\b(?:include|tpl)\b")
_HELPER = """
{{/*
Takes Ingress LIST as YAML, and gives those that are written for v1beta1 the shape of v1.
*/}}
{{- define "NAME" -}}
{{- $LIST := (printf "LIST:\\n%s" (indent 2 .) | fromYaml).LIST -}}
WORK
{{- if $LIST }}{{ toYaml $LIST }}{{ else }}{{ . }}{{ end -}}
{{- end }}
"""
_EACH_PATH = """\
{{- range %s -}}
  {{- $_ := set . "pathType" (default "ImplementationSpecific" .pathType) -}}
  {{- $backend := default (dict) .backend -}}
  {{- if $backend.serviceName -}}
    {{- $key := kindIs "string" $backend.servicePort | ternary "name" "number" -}}
    {{- $port := dict $key $backend.servicePort -}}
    {{- $_ := set $backend "service" (dict "name" $backend.serviceName "port" $port) -}}
  {{- end -}}
  {{- $_ := unset (unset $backend "serviceName") "servicePort" -}}
{{- end -}}"""
_PATHS_OF_A_RULE = indent(_EACH_PATH % "(default (dict) .http).paths", "  ")
_WORK = {
    "paths": _EACH_PATH % "$paths",
    "rules": f"{{{{- range $rules -}}}}\n{_PATHS_OF_A_RULE}\n{{{{- end -}}}}",
}


def port_key(port: Node) -> str:
    """`name`, or actions that write `number` or `name` as the port requires; "" if none can."""
    template = port.source.template
    if not (template and port.parent and port.parent.is_block_collection) or port.style:
        return ""
    pieces = [piece for _, piece in template.script.pieces(port.start, port.end) if piece]
    actions = [piece for piece in pieces if isinstance(piece, Action)]
    if not actions or any(_QUOTES.search(action.text) for action in actions):
        return ""
    if not any(action.is_control for action in actions):
        is_a_word = any(isinstance(piece, str) and re.search("[a-z]", piece) for piece in pieces)
        return "name" if is_a_word else "" if pieces[1:] else Verbatim(_key_for(pieces[0]))
    # One block with one value in each arm: the key gets the same arms.
    controls, values = pieces[::2], pieces[1::2]
    if controls != template.script.block_of[actions[0]].actions if actions[0].is_control else True:
        return ""
    if actions[0].keyword == "range":
        return ""
    keys = [*map(_key_for, values), ""]
    arms = zip((c for c in controls if isinstance(c, Action)), keys, strict=True)
    return Verbatim("".join(f"{{{{ {control.body} }}}}{key}" for control, key in arms))


def _key_for(value: str | Action) -> str:
    if isinstance(value, str):
        return "number" if value.strip().isdigit() else "name"
    code = re.sub(r"^template\b", "include", value.body)
    if _CALL.search(code):
        test = f"{code} | toString | trim | int"
    else:
        test = f"int {code}" if _OPERAND.fullmatch(code) else f"int ({code})"
    return f"{{{{ if {test} }}}}number{{{{ else }}}}name{{{{ end }}}}"


def has_arms(backend: Node) -> bool:
    """Whether it is a name and a port, each on a line, of which conditions choose some."""
    template, entries = backend.source.template, backend.children
    assert template
    return (
        backend.is_block_collection
        and not (fields.is_computed(backend) or backend.anchor or backend.target)
        and {entry.key for entry in entries} == {"serviceName", "servicePort"}
        and any(map(template.is_conditional, entries))
        and _has_a_name(backend)
        and all(_is_one_line(entry) and not fields.depends_on_version(entry) for entry in entries)
        and not any(
            a.trims_after for a in template.between(backend.key_start, entries[-1].key_start)
        )
    )


def _has_a_name(backend: Node) -> bool:
    """With any values."""
    template = backend.source.template
    assert template
    own = template.branch_of(backend)
    branches = {template.branch_of(e) for e in backend.children if e.key == "serviceName"}
    blocks = {branch[-1].block for branch in branches if branch}
    return own in branches or any(
        block.actions[-2].body == "else"
        and all((*own, Arm(block, n)) in branches for n in range(len(block.actions) - 1))
        for block in blocks
        if block.actions[1:]
    )


def _is_one_line(entry: Node) -> bool:
    assert entry.source.template
    is_short = entry.is_scalar and "\n" not in entry.source.text[entry.key_start : entry.end]
    return is_short and not entry.is_null and entry.source.template.stands_alone(entry)


def convert_line_by_line(backend: Node, port_keys: Mapping[Node, str]) -> Iterator[Splice]:
    """`service` goes above all arms, and each line stays in its own."""
    text, column = backend.source.text, backend.children[0].column - 1
    step = " " * (column - backend.column + 1)
    at = line_end(text, backend.key_end)
    if backend.source.template and backend.source.template.between(backend.key_end, at):
        raise fields.computed(backend)
    yield Splice(backend, at, at, f"{' ' * column}service:\n")
    for entry in backend.children:
        key = f"port:\n{' ' * column}{step * 2}{port_keys[entry]}" if entry in port_keys else "name"
        yield Splice(entry, entry.key_start, entry.key_end, step + key)


def convert_as_they_render(items: Node, workspace: Workspace) -> Iterator[Splice]:
    name = f"ingress{items.key.title()}AsV1"
    helper = _HELPER.replace("LIST", items.key).replace("WORK", _WORK[items.key])
    return piped_through(name, helper, items, fields.item_writers(items), workspace)
