"""Works out which arms of a template a cluster of a given release can take.

Only questions to the cluster are understood. Anything else, such as a value, is unknown: None.
"""

import operator
import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from rewriters.model import limits
from rewriters.model.apis import APIS
from rewriters.model.releases import Product, Release
from rewriters.text.actions import Action, Arm, Branch

Term = str | list["Term"]

_LONGEST_CHAIN = 20
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?+|[()|]|[^\s()|"]++')
_CONDITION = re.compile(r"(?:else\s+)?if\b(.*)", re.DOTALL)
_HAS = r"(?:APIVersions|\$\w+)\.Has"  # nothing else in a chart has this method
QUESTION = re.compile(rf'{_HAS}\s++(?:"([^"]*+)")?')
_BOUND = re.compile(r"(>=|<=|>|<|\^)\s*v?(\d{1,3})\.(\d{1,3})(?:\.(\d{1,3}))?(-0)?[\s,]*")
_COMPARISONS: dict[str, Callable[[tuple[int, ...], tuple[int, ...]], bool]] = {
    **dict.fromkeys((">=", "^"), operator.ge),
    ">": operator.gt,
    "<=": operator.le,
    "<": operator.lt,
}
KUBERNETES_VERSION = re.compile(r"(?i)kube(?:rnetes)?(?:Target|Git)?Version")


class Quirk(Enum):
    """A way in which Helm's answers differ from those that a chart's author expects."""

    SUFFIX = auto()  # a version such as v1.30.2-eks-1 fits no range that lacks `-0`
    NO_KINDS = auto()  # `helm template` knows `group/version`, but no `group/version/Kind`


class _Cluster(NamedTuple):
    release: Release
    quirk: Quirk | None = None


def can_render(branch: Branch, release: Release, quirk: Quirk | None = None) -> bool:
    cluster = _Cluster(release, quirk)
    return not any(
        _holds(arm.action.body, cluster) is False
        or any(_holds(earlier.body, cluster) for earlier in _earlier(arm))
        for arm in branch
    )


def may_hold(condition: str, release: Release) -> bool:
    return _holds(condition, _Cluster(release)) is not False


def excludes(one: Branch, other: Branch) -> bool:
    return any(a.block is b.block and a != b for a, b in zip(one, other, strict=False))


def is_at_root(branch: Branch) -> bool:
    """Whether `.` is still what the file was given."""
    return all(arm.block.actions[0].keyword == "if" for arm in branch)


def from_release(release: Release, capabilities: str = "$.Capabilities") -> str:
    """The condition that holds from this release on, with any provider and in any Helm."""
    return f'semverCompare ">={release.version}-0" {capabilities}.KubeVersion.GitVersion'


def asking_for(*names: str) -> re.Pattern[str]:
    """Whole questions for one of these. The group is what has the `Capabilities`, if it shows."""
    asked = "|".join(map(re.escape, names))
    asker = r"(?:([$\w.]*\.Capabilities)\.|(?=\$))"
    return re.compile(rf'(?<![\w$.)]){asker}{_HAS}\s+"(?:{asked})"')


def is_understood(branch: Branch, release: Release) -> bool:
    """Whether some condition on the way was answered."""
    cluster = _Cluster(release)
    return any(_holds(a.body, cluster) is not None for a in conditions_of(branch)) or any(
        _value(term, cluster) is not None
        for action in conditions_of(branch)
        for term in _parse(action.body)
        if isinstance(term, list)
    )


def conditions_of(branch: Branch) -> Iterator[Action]:
    for arm in branch:
        yield from (*_earlier(arm), arm.action)


def _earlier(arm: Arm) -> list[Action]:
    """The conditions that must have failed. Of a very long chain, the nearest will do."""
    return arm.block.actions[max(arm.number - _LONGEST_CHAIN, 0) : arm.number]


@lru_cache(4096)
def _holds(body: str, cluster: _Cluster) -> bool | None:
    condition = _CONDITION.fullmatch(body)
    return _value(_parse(condition[1]), cluster) if condition else None


def _parse(text: str) -> list[Term]:
    stack: list[list[Term]] = [[]]
    for token in _TOKEN.findall(text):
        if token == "(":
            stack[-1].append(inner := list[Term]())
            stack.append(inner)
        elif token == ")" and len(stack) > 1:
            stack.pop()
        else:
            stack[-1].append(token)
        if len(stack) > limits.NESTING:
            return []
    return stack[0]


def _value(term: Term, cluster: _Cluster) -> bool | None:
    if isinstance(term, str) or "|" in term:
        return None
    match term:
        case [list() as only]:
            return _value(only, cluster)
        case ["not", argument]:
            value = _value(argument, cluster)
            return None if value is None else not value
        case ["and", *arguments]:
            return _unless_any(False, (_value(argument, cluster) for argument in arguments))
        case ["or", *arguments]:
            return _unless_any(True, (_value(argument, cluster) for argument in arguments))
        case [str(function), str(name)] if re.search(rf"{_HAS}\Z", function):
            return _is_served(name.strip('"'), cluster)
        case ["semverCompare", str(constraint), subject] if KUBERNETES_VERSION.search(str(subject)):
            return _fits(constraint.strip('"'), cluster)
    return None


def _unless_any(decisive: bool, results: Iterable[bool | None]) -> bool | None:
    values = set(results)
    return decisive if decisive in values else None if None in values else not decisive


def _is_served(name: str, cluster: _Cluster) -> bool | None:
    """The name is `group/version` or `group/version/Kind`."""
    apis = [api for api in APIS.values() if name in (api.name, f"{api.name}/{api.kind}")]
    release = cluster.release
    if not apis or apis[0].product is not release.product:
        return None
    if cluster.quirk is Quirk.NO_KINDS and name != apis[0].name:
        return False
    if any(api.is_served_by(release.version) for api in apis):
        return True
    # The table lists only the kinds that have moved, and a stable group may hold others.
    return False if name != apis[0].name or apis[0].removed else None


def _fits(constraint: str, cluster: _Cluster) -> bool | None:
    release = cluster.release
    if release.product is not Product.KUBERNETES or _BOUND.sub("", constraint).strip():
        return None
    if cluster.quirk is Quirk.SUFFIX and "-0" not in constraint:
        return False
    return all(
        _COMPARISONS[sign]((*release.version, 0), (int(major), int(minor), int(patch or 0)))
        for sign, major, minor, patch, _ in _BOUND.findall(constraint)
    )
