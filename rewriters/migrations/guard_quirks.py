"""Guards that have a served branch, and still take the old one on some clusters or tools."""

import re
from collections.abc import Collection, Iterator, Mapping

from rewriters.migrations import version_choices
from rewriters.migrations.conditions import (
    Quirk,
    asking_for,
    can_render,
    conditions_of,
    from_release,
)
from rewriters.migrations.named_templates import Placed, anchor_in, reached, templates_in
from rewriters.migrations.version_choices import Choice
from rewriters.migrations.version_fixes import spot
from rewriters.model.apis import Api
from rewriters.model.findings import Status, code
from rewriters.model.releases import Product
from rewriters.repository.file import Object
from rewriters.text.actions import Action, Script
from rewriters.text.edits import Set, Splice, described
from rewriters.text.splices import Hunk
from rewriters.workspace import Workspace
from rewriters.workspace.fixes import Fix

_COMPARISON = re.compile(r'semverCompare\s+"([^"]*)"\s*(\([^()]*\)|[^\s()|}-]*)')
_BARE_VERSION = re.compile(r"(?<![\w.-])v?\d+\.\d+(?:\.[\dx*]+)?(?![\w.*-])")
_WHOLE_VERSION = re.compile(r"KubeVersion\.(?:Git)?Version")
_CUTS_THE_SUFFIX = re.compile(r"(?i)regex|split|trunc|replace|trimSuffix|substr|\bsemver\s")
_FIELDS_FIRST = "Its new branch would be refused until what `old-fields` reports is mended."
_ADVICE = {
    Quirk.SUFFIX: (
        "A range without `-0` fits no version such as `v1.30.2-eks-1`, so EKS and GKE get the old "
        "branch. Add `-0`."
    ),
    Quirk.NO_KINDS: (
        "A plain `helm template` knows no `group/version/Kind`, and renders the old branch. Ask "
        "for the cluster's version as well."
    ),
}


def check(
    guards: Mapping[Object, list[Choice]], half_done: Collection[Object], workspace: Workspace
) -> Iterator[Fix]:
    """Objects that share a helper change together, so that no fields belie their version."""
    by_place: dict[tuple[str, int], Fix] = {}
    for found, old in guards.items():
        fix = _fix(found, old, workspace)
        if fix and fix.edits:
            parts = dict.fromkeys([*(by_place[p] for p in _places(fix) if p in by_place), fix])
            spotted = [each for part in parts for each in part.spotted]
            fix = Fix(spotted, list(dict.fromkeys(e for part in parts for e in part.edits)))
            by_place |= dict.fromkeys(_places(fix), fix)
        elif fix:
            yield fix
    stuck = {version_choices.headers(found, "apiVersion")[0] for found in half_done}
    for fix in dict.fromkeys(by_place.values()):
        is_stuck = not stuck.isdisjoint(node for node, _ in fix.spotted)
        yield fix.left_to_a_person(_FIELDS_FIRST) if is_stuck else fix


def _places(fix: Fix) -> list[tuple[str, int]]:
    return [(e.node.source.path, e.start) for e in fix.edits if isinstance(e, Splice)]


def _fix(found: Object, old: list[Choice], workspace: Workspace) -> Fix | None:
    template, api = found.node.source.template, old[-1].api
    assert template
    if api.product is not Product.KUBERNETES or not api.successor:
        return None
    own = [
        action
        for node in version_choices.headers(found, "apiVersion")
        for action in (
            *conditions_of(template.branch_of(node)),
            *template.between(node.start, node.end),
        )
    ]
    guard = reached(template.script, own, workspace)
    quirks = [quirk for quirk in Quirk if _is_misled(quirk, guard, old, workspace)]
    if not quirks:
        return None
    body = template.between(found.node.start, found.node.end)
    everything = reached(template.script, [*own, *body], workspace)
    # The other arm may be a document of its own, with conditions of its own.
    for arm in template.branch_of(found.node.children[-1])[-1:]:
        inside = template.between(arm.block.actions[0].start, arm.block.actions[-1].end)
        everything += reached(template.script, inside, workspace)
    cures = [
        (placed, hunk)
        for placed in dict.fromkeys(everything)
        for quirk in quirks
        for hunk in _cures(quirk, *placed, api, workspace)
    ]
    edits = described(Set(found.version_node, api.successors()[-1].name))
    advice = " ".join(_ADVICE[quirk] for quirk in quirks)
    if Quirk.NO_KINDS in quirks and any(
        not question[1] for _, action in everything for question in _kind_questions(action, api)
    ):  # through a variable, which may not have the cluster's version beside it
        return Fix([spot(found, api, workspace, Status.MANUAL, advice=advice)])
    for (script, _), hunk in cures:
        if not (splices := _in_files(script, hunk, workspace)):
            return Fix([spot(found, api, workspace, Status.MANUAL, advice=advice)])
        edits += splices
    others = [action for (script, action), _ in cures if (script, action) not in guard]
    cautions = [f"It also changes what {code(a.body)} decides there." for a in others[:1]]
    status = Status.REVIEW if cautions else Status.SAFE
    return Fix(
        [spot(found, api, workspace, status, advice=advice, cautions=tuple(cautions))], edits
    )


def _is_misled(quirk: Quirk, guard: list[Placed], old: list[Choice], workspace: Workspace) -> bool:
    api = old[-1].api
    release = api.breaks_in
    assert release
    flawed = [action for script, action in guard if _cures(quirk, script, action, api, workspace)]
    if not flawed or not any(can_render(choice.branch, release, quirk) for choice in old):
        return False
    if not any(can_render(choice.branch, release) for choice in old):
        return True
    # A variable or a `ternary` hides which way it goes. It goes wrong unless it has a second test.
    has_second_test = any(re.search(r"\bor\s", action.text) for _, action in guard)
    asks_for_newer = any(re.search(r'Has\s|semverCompare\s+"\s*[>^]', a.text) for a in flawed)
    return asks_for_newer and not has_second_test


def _cures(
    quirk: Quirk, script: Script, action: Action, api: Api, workspace: Workspace
) -> list[Hunk]:
    if quirk is Quirk.NO_KINDS:
        return list(_with_the_release(action, api))
    cures = []
    for comparison in _COMPARISON.finditer(action.text):
        subject = action._replace(text=comparison[2] or action.text)
        text = "".join(each.text for _, each in reached(script, [subject], workspace))
        if _WHOLE_VERSION.search(text) and not _CUTS_THE_SUFFIX.search(text):
            start = action.start + comparison.start(1)
            ends = (start + version.end() for version in _BARE_VERSION.finditer(comparison[1]))
            cures += [Hunk(end, end, "-0") for end in ends]
    return cures


def _kind_questions(action: Action, api: Api) -> Iterator[re.Match[str]]:
    """Those for the newest version's kind that have no test of the release beside them."""
    new = api.successors()[-1]
    for match in asking_for(f"{new.name}/{new.kind}").finditer(action.text):
        is_paired = action.text.startswith(") (semverCompare", match.end())
        if new.needs and not (new.removed or is_paired):
            yield match


def _with_the_release(action: Action, api: Api) -> Iterator[Hunk]:
    """A real cluster gives both questions the same answer."""
    for match in (match for match in _kind_questions(action, api) if match[1]):
        either = f"or ({match[0]}) ({from_release(api.successors()[-1].needs[0], match[1])})"
        yield Hunk(action.start + match.start(), action.start + match.end(), either)


def _in_files(script: Script, hunk: Hunk, workspace: Workspace) -> list[Splice]:
    """Empty if the file of a helper cannot be read."""
    sources = (file.source for file in templates_in(workspace) if file.text == script.text)
    return [Splice(anchor_in(source), *hunk) for source in sources if source]
