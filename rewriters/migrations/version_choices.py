"""Which apiVersions a template may render, and whether it asks the cluster before it picks one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rewriters.migrations.conditions import (
    KUBERNETES_VERSION,
    QUESTION,
    Quirk,
    can_render,
    conditions_of,
    excludes,
)
from rewriters.model.apis import APIS, Api
from rewriters.model.releases import Release, Version
from rewriters.repository.charts import calls_in
from rewriters.repository.file import Object
from rewriters.text import Node
from rewriters.text.actions import Action, Branch, Role, Script, is_within
from rewriters.workspace import Workspace

_VERSION = re.compile(r"(?<![\w./-])([a-z][a-z0-9.-]*+/)?(v\d++(?:(?:alpha|beta)\d++)?)?(?![\w/])")
_VALUE = re.compile(r"\.Values((?:\.\w+)+)")
_VARIABLE = re.compile(r"\$\w+")
_LIBRARY_GUARD = ".capabilities."  # in the names of helpers whose text may not be here
_WORD = re.compile(r"\w+")


class Choice(NamedTuple):
    api: Api
    branch: Branch  # the arms on the way to it, through any helpers


class _Text(NamedTuple):
    text: str
    branch: Branch


_Span = tuple[Script, int, int, Branch]  # with the arms that lead to it from other scripts


def headers(found: Object, key: str) -> list[Node]:
    return [child for child in found.node.children if child.key == key]


def has_one_header(found: Object) -> bool:
    """Whether the version and the kind are each written out, and only once."""
    kinds = headers(found, "kind")
    return has_one_version(found) and len(kinds) <= 1 and "{{" not in found.kind


def has_one_version(found: Object) -> bool:
    """Whether one version is written out, and rendered with every kind."""
    template, nodes = found.node.source.template, headers(found, "apiVersion")
    assert template
    if len(nodes) > 1 or "{{" in found.api_version:
        return False
    branch = template.branch_of(found.version_node)
    return all(is_within(template.branch_of(kind), branch) for kind in headers(found, "kind"))


def choosing_actions(found: Object) -> list[Action]:
    """The conditions around its versions that are not around its kind, and the actions in them."""
    template = found.node.source.template
    assert template
    shared = template.branch_of([*headers(found, "kind"), found.node][0])
    return [
        action
        for node in headers(found, "apiVersion")
        for action in (
            *conditions_of(template.branch_of(node)[len(shared) :]),
            *template.between(node.start, node.end),
        )
    ]


def choices_of(found: Object, workspace: Workspace) -> list[Choice]:
    texts = _Tracer(found, workspace).trace("apiVersion")
    kinds = {
        word: text.branch
        for text in _Tracer(found, workspace).trace("kind")
        for word in _WORD.findall(text.text)
    }
    names = list(_names(texts))
    choices = [
        Choice(APIS[name, kind], branch)
        for name, branch in names
        for kind in kinds
        if (name, kind) in APIS and not excludes(branch, kinds[kind])
    ]
    if choices or "{{" not in found.kind or len(names) != 1:
        return choices
    # Whatever the kind turns out to be, a version that is gone for every kind is gone for it.
    ((name, branch),) = names
    apis = [api for api in APIS.values() if api.name == name]
    return [Choice(api, branch) for api in apis] if all(api.removed for api in apis) else []


def is_chosen_from_the_start(new: Api, choices: list[Choice]) -> bool:
    """Whether just the clusters that serve it get it, with any provider and in any Helm."""
    assert new.since
    if all(api is not new for api, _ in choices):
        return False
    releases = [
        Release(new.product, Version(1, minor))
        for minor in range(max(api.removed.minor for api, _ in choices if api.removed) + 1)
    ]
    return all(
        {api is new for api, branch in choices if can_render(branch, release, quirk)}
        == {release.version >= new.since}
        for release in releases
        for quirk in (None, *Quirk)
    )


def asks_the_cluster(found: Object, workspace: Workspace) -> bool:
    """Asking for some other API, as a chart does before it adds monitoring, does not count."""
    template, nodes = found.node.source.template, headers(found, "apiVersion")
    assert template
    if not any(template.branch_of(n) or template.between(n.start, n.end) for n in nodes):
        return False  # as for most, and without reading the chart's helpers
    tracer = _Tracer(found, workspace)
    texts = tracer.trace("apiVersion")
    conditions = {action for text in texts for action in conditions_of(text.branch)}
    code = tracer.with_variables([*(a.text for a in conditions), *(text.text for text in texts)])
    code = workspace.helpers.expand(code)[0]
    if KUBERNETES_VERSION.search(code) or _LIBRARY_GUARD in code:
        return True
    asked = {name.partition("/")[0] for name in QUESTION.findall(code)}  # "" if it is computed
    groups = (api.group for api in APIS.values() if api.kind == found.kind)
    return bool(asked) and any(asked & {"", group} for group in groups)


def _names(texts: list[_Text]) -> Iterator[tuple[str, Branch]]:
    """Whole apiVersions, and those put together, as in `apps/{{ .Values.version }}`."""
    group = ""
    for text, branch in texts:
        for match in _VERSION.finditer(QUESTION.sub("", text)):
            if match[2] and (match[1] or group):
                yield (match[1] or group) + match[2], branch
            elif match[1]:
                group = match[1]


class _Tracer:
    """Collects the texts that may end up in a header: from helpers, variables and values."""

    def __init__(self, found: Object, workspace: Workspace) -> None:
        assert found.node.source.template
        self.found, self.helpers = found, workspace.helpers
        self.script = found.node.source.template.script
        self.defaults = workspace.chart_values(found.path)
        self.seen: set[object] = set()

    def trace(self, key: str) -> list[_Text]:
        nodes = headers(self.found, key)
        pending: list[_Span] = [(self.script, node.start, node.end, ()) for node in nodes]
        texts = []
        for script, start, end, outer in pending:
            for offset, piece in script.pieces(start, end):
                branch = outer + script.branch_at(offset)
                if isinstance(piece, str):
                    texts.append(_Text(piece, branch))
                elif piece.role is Role.OUTPUT or piece.keyword.startswith("$"):
                    texts += (_Text(text, branch) for text in (piece.text, *self._values(piece)))
                    pending += self._sources(piece, script, outer, branch)
        return texts

    def with_variables(self, texts: list[str]) -> str:
        """The texts, with whatever is assigned to the variables in them."""
        seen = set[str]()
        for text in texts:
            for name in set(_VARIABLE.findall(text)) - seen:
                seen.add(name)
                for action in self.script.assignments_near(name, self.found.node.start):
                    conditions = conditions_of(self.script.branch_at(action.start))
                    texts += (each.text for each in (action, *conditions))
        return "\n".join(texts)

    def _values(self, action: Action) -> Iterator[str]:
        for path in _VALUE.findall(action.text):
            yield from (root.text_at(*path.split(".")[1:]) for root in self.defaults)

    def _sources(
        self, action: Action, script: Script, outer: Branch, branch: Branch
    ) -> Iterator[_Span]:
        for name in calls_in(action.text):
            if self._is_new(name):
                yield from ((*helper, branch) for helper in self.helpers.named(name))
        for name in _VARIABLE.findall(action.text):
            if self._is_new((script, name)):
                assignments = script.assignments_near(name, action.start)
                yield from ((script, a.start, a.end, outer) for a in assignments)

    def _is_new(self, source: object) -> bool:
        is_new = source not in self.seen
        self.seen.add(source)
        return is_new
