"""Fixes an object whose old version comes from values, a helper or a guard."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from rewriters.migrations import templates, version_choices
from rewriters.migrations.branching import only_if
from rewriters.migrations.change import Change, Role
from rewriters.migrations.conditions import (
    asking_for,
    can_render,
    from_release,
    is_at_root,
    may_hold,
)
from rewriters.migrations.fading_conditions import may_hide, other_dependant
from rewriters.migrations.named_templates import knows_the_root, reached, templates_in
from rewriters.migrations.upgrades import (
    conversions_between,
    convert,
    message_for,
    repair_of,
    rule_for,
)
from rewriters.migrations.version_choices import Choice, is_chosen_from_the_start
from rewriters.migrations.version_inputs import file_that_sets, overrides
from rewriters.model.apis import APIS, Api
from rewriters.model.findings import Status, code
from rewriters.model.releases import Product
from rewriters.repository.file import Object
from rewriters.text import Node
from rewriters.text.actions import Arm
from rewriters.text.edits import Edit, Set, Splice, UneditableError, described
from rewriters.workspace import Workspace
from rewriters.workspace.fixes import Fix, NeedsPersonError, Spotted

_FROM_A_VALUE = re.compile(
    r"""(?P<prefix>[\w./-]*)\{\{-?\s*(?:default\s+"(?P<first>[^"]*)"\s+)?"""
    r"""(?:required\s+"[^"]*"\s+)?"""
    r"""(?P<root>\$?)\.Values(?P<path>(?:\.\w+)+)(?:\s*\|\s*default\s+"(?P<last>[^"]*)")?"""
    r"""(?:\s*\|\s*quote)?\s*\}\}"""
)
_MESSAGE = re.compile(r'required\s+"[^"]*"')


class _Setting(NamedTuple):
    """The value that a version is read from."""

    path: str  # such as `.rbac.apiVersion`
    prefix: str  # of the version, written out in front of it
    default: Node | None  # in `values.yaml`
    fallback: str  # in the template


def spot(found: Object, api: Api, workspace: Workspace, status: Status, **fields: Any) -> Spotted:
    node = version_choices.headers(found, "apiVersion")[0]
    finding = workspace.finding(
        node,
        rule_for(api),
        status,
        message=message_for(api, workspace.targets.of(api.product, found.path)),
        detail=api.name,
        breaks_in=api.breaks_in,
        steps=(*fields.pop("steps", ()), *templates.steps_for(found.path, workspace)),
        **fields,
    )
    return Spotted(node, finding)


class VersionFixer:
    def __init__(self, choices: Mapping[Object, list[Choice]], workspace: Workspace) -> None:
        self._choices, self._workspace = choices, workspace
        self._settings = {found: s for found in choices if (s := self._setting_of(found))}
        self._done: set[Object] = set()

    def fix(self, found: Object, api: Api) -> Fix | None:
        """None if an earlier fix covers it. An obstacle may have no reason to add."""
        if found in self._done:
            return None
        try:
            if found in self._settings:
                return self._new_default(found)
            return self._new_branch(found, api)
        except UneditableError as error:
            raise NeedsPersonError(f"Not edited, because {error}.") from None

    def _converted(self, found: Object, old: Api) -> tuple[Api, Change]:
        workspace = self._workspace
        target = workspace.targets.of(old.product, found.path)
        new = old.destination(target) if target else None
        if new is None or new.removed or workspace.chart_of(found.path) is None:
            raise NeedsPersonError("")
        olds = {choice.api for choice in self._choices[found] if choice.api.name != new.name}
        if any(new.name not in (later.name for later in api.successors()) for api in olds):
            raise NeedsPersonError("")
        ways = {tuple(map(id, conversions_between(api, APIS[new.name, api.kind]))) for api in olds}
        if len(ways) > 1 or (len({api.kind for api in olds}) > 1 and any(ways)):
            raise NeedsPersonError("Its old versions differ, so the one that is deployed matters.")
        change = Change(workspace, Role.OBJECT)
        convert(found, conversions_between(old, new), change)
        return new, change

    def _spot(self, found: Object, old: Api, what: str, change: Change, **more: Any) -> Spotted:
        change.phrases = {what: None, **change.phrases}
        status = Status.REVIEW if change.cautions else Status.SAFE
        told = {"cautions": tuple(change.cautions), "steps": tuple(change.steps), **more}
        return spot(found, old, self._workspace, status, advice=change.advice, **told)

    def _new_branch(self, found: Object, old: Api) -> Fix:
        template, workspace = found.node.source.template, self._workspace
        assert template
        kinds = version_choices.headers(found, "kind")
        if len(kinds) > 1 or "{{" in found.kind or old.product is not Product.KUBERNETES:
            raise NeedsPersonError("")
        sources = reached(template.script, version_choices.choosing_actions(found), workspace)
        text = "".join(action.text for _, action in sources)
        choices = self._choices[found]
        unset = [f"(not {value})" for value in overrides(found, sources, choices, workspace)]
        if not (knows_the_root(found, workspace) and workspace.helpers.expand(text)[1]):
            raise NeedsPersonError("")
        new, change = self._converted(found, old)
        if not new.needs:
            raise NeedsPersonError("")
        is_chosen, condition = is_chosen_from_the_start(new, choices), from_release(new.needs[0])
        condition = f"and {' '.join(unset)} ({condition})" if unset else condition
        edits = only_if(condition, found, change.edits, "" if is_chosen else new.name)
        edits += self._let_it_render(found, old, new, change)
        shown = "its fields" if is_chosen else code(new.name)
        what = f"add a branch that renders {shown} from {new.needs[0]} on"
        return Fix([self._spot(found, old, what, change)], edits)

    def _closed_arms(self, found: Object, old: Api) -> Iterator[Arm]:
        """Those around the object that are not taken once its old version is gone."""
        template = found.node.source.template
        assert template
        assert old.breaks_in
        for arm in template.branch_of(version_choices.headers(found, "kind")[0]):
            if not can_render((arm,), old.breaks_in):
                yield arm
            elif may_hide(arm, found, self._workspace):
                raise NeedsPersonError("Its own condition may hide it on newer clusters.")

    def _let_it_render(self, found: Object, old: Api, new: Api, change: Change) -> Iterator[Edit]:
        """A chart that asks for the old version first would leave the object out."""
        assert old.breaks_in
        question = asking_for(old.name, f"{old.name}/{old.kind}")
        either = rf"or (\g<0>) ({from_release(new.needs[0])})"
        for arm in self._closed_arms(found, old):
            opening, closing = arm.block.actions[0], arm.block.actions[-1]
            objects = self._workspace.files[found.path].objects
            inside = [o for o in objects if opening.start < o.node.start < closing.start]
            is_its_own = len(arm.block.actions) == 2 and inside == [found]
            if not (is_its_own and may_hold(question.sub(either, opening.body), old.breaks_in)):
                raise NeedsPersonError("")
            if other := other_dependant(old, found.path, self._workspace):
                raise NeedsPersonError(f"More in {code(other)} waits for the old version, too.")
            change.caution(
                f"Clusters without {code(old.name)} did not get this object, and now they do."
            )
            yield Splice(found.node, opening.start, opening.end, question.sub(either, opening.text))

    def _setting_of(self, found: Object) -> _Setting | None:
        node, *others = version_choices.headers(found, "apiVersion") or [found.node]
        template, chart = node.source.template, self._workspace.chart_of(found.path)
        match = _FROM_A_VALUE.fullmatch(node.value)
        if others or not (match and template) or chart is None:
            return None
        is_ours = not match["path"].startswith(".global.")  # or else subcharts read it, too
        if not (is_ours and (match["root"] or is_at_root(template.branch_of(node)))):
            return None
        default = templates.default_of(match["path"], found.path, self._workspace)
        return _Setting(
            match["path"], match["prefix"], default, match["first"] or match["last"] or ""
        )

    def _new_default(self, first: Object) -> Fix:
        """Users who set the value still get the version that they name, with its fields."""
        workspace, path = self._workspace, self._settings[first].path
        chart = workspace.chart_of(first.path) or ""
        users = [
            found
            for found, setting in self._settings.items()
            if setting.path == path and workspace.chart_of(found.path) == chart
        ]
        if self._count_uses(chart, path) != len(users):
            raise NeedsPersonError(f"The chart reads {code(path[1:])} in other places, too.")
        spotted, edits, values = [], [], set()
        for found in users:
            setting, olds = self._settings[found], [c.api for c in self._choices[found]]
            written = setting.default.value if setting.default else setting.fallback
            old = next((api for api in olds if api.name == setting.prefix + written), None)
            if not (old and old.removed and knows_the_root(found, workspace)):
                raise NeedsPersonError("")
            new, change = self._converted(found, old)
            if any(self._closed_arms(found, old)):
                raise NeedsPersonError("Its own condition hides it on newer clusters.")
            pins = change.edits and any(c.adds_to_whole for c in conversions_between(old, new))
            if pins and not repair_of(found, new, workspace).is_due:
                raise NeedsPersonError("Users who set the new one already would get old defaults.")
            values.add(value := new.name.removeprefix(setting.prefix))
            if len(values) > 1 or setting.prefix + value != new.name:
                raise NeedsPersonError(f"No value of {code(path[1:])} suits all that read it.")
            schema = workspace.files.get(posixpath.join(chart, "values.schema.json"))
            if schema and written in schema.text and f'"{value}"' not in schema.text:
                raise NeedsPersonError("The chart's `values.schema.json` may refuse the new one.")
            own = posixpath.join(chart, "values.yaml")
            if other := file_that_sets(path, written, workspace, but_for=own):
                change.caution(f"{code(other)} may still set the old version.")
            edits += self._with_default(found, new, value, change)
            what = f"make {code(value)} the default of {code(path[1:])}"
            spotted.append(self._spot(found, old, what, change, needs=new.needs))
        self._done.update(users)
        return Fix(spotted, edits)

    def _with_default(self, found: Object, new: Api, value: str, change: Change) -> list[Edit]:
        (path, _, default, fallback), node = self._settings[found], found.version_node
        read = f'(default "{value}" $.Values{path})' if fallback else f"(toString $.Values{path})"
        edits = only_if(f'eq {read} "{value}"', found, change.edits)
        if change.edits:
            change.caution(
                f"Releases that set {code(path[1:])} get the new fields only with {code(value)}."
            )
        edits += described(Set(node, new.name))
        if fallback and fallback != value:
            at = node.source.text.index(f'"{fallback}"', node.start) + 1
            edits.append(Splice(node, at, at + len(fallback), value))
        return [*edits, Set(default, value)] if default else edits

    def _count_uses(self, chart: str, path: str) -> int:
        """With those that may be the value, as `.apiVersion` is inside a `with`."""
        key = path.rpartition(".")[2]
        use = re.compile(rf'(\.Values[\w.]*)?\.{key}\b|"{key}"')
        return sum(
            not match[1] or match[0] == f".Values{path}"
            for file in templates_in(self._workspace)
            if self._workspace.chart_of(file.path) == chart
            for match in use.finditer(_MESSAGE.sub("", file.text))
        )
