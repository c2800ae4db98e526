"""Conditions that may get another answer on the clusters that an object is being fixed for.

No render shows this, since `helm template` lists removed APIs as served.
"""

import re
from collections.abc import Iterable, Iterator

from rewriters.migrations.conditions import KUBERNETES_VERSION, QUESTION, conditions_of
from rewriters.migrations.named_templates import Placed, define_at, reached, script_of, templates_in
from rewriters.migrations.version_choices import choosing_actions
from rewriters.model.apis import APIS, Api
from rewriters.model.findings import code
from rewriters.repository.file import Object
from rewriters.text.actions import Action, Arm, Role, Script
from rewriters.text.masking import SEPARATOR
from rewriters.workspace import Workspace
from rewriters.workspace.fixes import NeedsPersonError

_UPPER_BOUND = re.compile(r'semverCompare\s+"[^"]*<')
_PART_OF_A_VERSION = re.compile(r"Version\)?\.M(?:inor|ajor)")


def refuse_fading_parts(found: Object, workspace: Workspace) -> None:
    """Raise if a field, or whether the chart renders at all, hangs on an old version."""
    template = found.node.source.template
    script = template.script if template else Script("")  # another file may still fail
    choosing = set(choosing_actions(found) if template else ())
    everything = workspace.helpers.expand(script.text)[0]
    for actions in _parts(found, script, choosing) if QUESTION.search(everything) else ():
        if _asks_only_for_old(reached(script, actions, workspace), found.kind):
            raise NeedsPersonError(
                f"What {code(actions[0].body)} writes depends on whether the cluster serves an old "
                "version. Ask for the new one there, too."
            )
    # A failure in a helper that only chooses the version is passed by on new clusters.
    run = (a for a in script.actions if a not in choosing and not define_at(script, a.start))
    called = reached(script, run, workspace) if "fail" in everything else []
    failures = [placed for placed in called if placed[1].keyword == "fail"]
    for own, failure in [*failures, *_direct_failures(found.path, workspace)]:
        tests = conditions_of(own.branch_at(failure.start))
        if _asks_only_for_old(reached(own, tests, workspace), found.kind):
            raise NeedsPersonError(
                f"The chart may stop at {code(failure.body)} where the old version is not served. "
                "Ask for the new one there, too."
            )


def _parts(found: Object, script: Script, choosing: set[Action]) -> Iterator[list[Action]]:
    """Each block in the object's document, and each action that writes to it."""
    separator = SEPARATOR.search(found.node.source.masked, found.node.end)
    end = separator.start() if separator else len(script.text)
    for action in script.between(found.node.start, end):
        if action.role in (Role.OPEN, Role.OUTPUT) and action not in choosing:
            yield script.block_of[action].actions if action.is_control else [action]


def may_hide(arm: Arm, found: Object, workspace: Workspace) -> bool:
    """Whether it may keep the object from new clusters in a way that `can_render` cannot see."""
    template, own = found.node.source.template, list(conditions_of((arm,)))
    assert template
    placed = reached(template.script, own, workspace)
    text = _text_of(placed)
    indirect = _text_of(each for each in placed if each[1] not in own)
    if _asks_only_for_old(placed, found.kind) or _asked_of(found.kind, indirect):
        return True
    compares = _UPPER_BOUND.search(text) or _PART_OF_A_VERSION.search(text)
    return bool(KUBERNETES_VERSION.search(text) and (compares or "semverCompare" in indirect))


def other_dependant(old: Api, path: str, workspace: Workspace) -> str:
    """A file of the chart in which something with no old version of its own waits for this one."""
    for own_path, script in _scripts_holding(old.name, path, workspace):
        for action in script.actions:
            if action.role is Role.OPEN and old.name in _names_asked(action.text):
                inside = script.text[action.end : script.block_of[action].actions[-1].start]
                if old.name not in QUESTION.sub("", inside) and "apiVersion: {{" not in inside:
                    return own_path
    return ""


def _direct_failures(path: str, workspace: Workspace) -> Iterator[Placed]:
    for _, script in _scripts_holding("fail ", path, workspace):
        failures = (action for action in script.actions if action.keyword == "fail")
        yield from ((script, each) for each in failures if not define_at(script, each.start))


def _scripts_holding(word: str, path: str, workspace: Workspace) -> Iterator[tuple[str, Script]]:
    chart = workspace.chart_of(path)
    for file in templates_in(workspace):
        if file.holds(word.encode()) and workspace.chart_of(file.path) == chart:
            yield file.path, script_of(file)


def _asks_only_for_old(placed: list[Placed], kind: str) -> bool:
    text = _text_of(placed)
    asked = _asked_of(kind, text)
    return "" in _names_asked(text) or (bool(asked) and all(api.removed for api in asked))


def _asked_of(kind: str, text: str) -> list[Api]:
    return [APIS[name, kind] for name in _names_asked(text) if (name, kind) in APIS]


def _names_asked(text: str) -> list[str]:
    """Without their kinds, and with "" for one that is computed."""
    return ["/".join(name.split("/")[:2]) for name in QUESTION.findall(text)]


def _text_of(placed: Iterable[Placed]) -> str:
    return "\n".join(action.text for _, action in placed)
