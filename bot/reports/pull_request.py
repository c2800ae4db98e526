"""The text of k8sfix's pull request and of its commit."""

from collections.abc import Sequence
from functools import partial

from rewriters.rules import RULES

from bot.reports import findings_markdown as lists
from bot.reports.findings_markdown import Room
from bot.reports.markdown import (
    bullet,
    closing_nothing,
    counted,
    folded,
    listed,
    paragraphs,
    prose,
    section,
)
from rewriters.findings import Finding, Result, Status, newest_of

_LONGEST_PREFIX = 100
_CAUTIONS_KEPT = 40  # however little room is left for the other sections
_FOOTER = (
    "---\n"
    "Close this pull request to decline its fixes for good. Push to its branch and k8sfix leaves "
    "it to you. Comment `/k8sfix help` for commands."
)


def title(result: Result, prefix: str = "") -> str:
    """Holds no count, so that it stays the same as fixes come and go."""
    fixed = [found for found in result.findings if found.fixed]
    rules = {found.rule for found in fixed}
    products = [r.product.label for r in newest_of(f.breaks_in for f in fixed if f.breaks_in)]
    if len(rules) == 1:
        subject = RULES[rules.pop()].title
    elif 0 < len(products) <= 3:
        subject = f"Update manifests for current {listed(products)}"
    else:
        subject = "Keep Kubernetes manifests deployable"
    prefix = prefix.strip()[:_LONGEST_PREFIX]
    if prefix.endswith(":"):  # as in "chore: update …"
        subject = subject[0].lower() + subject[1:]
    return closing_nothing(f"{prefix} {subject}".strip())


def commit_message(result: Result, prefix: str = "") -> str:
    """Names no path or object: a commit message has no code spans to keep them inert."""
    by_rule = lists.group_by((f for f in result.findings if f.fixed), lambda found: found.rule)
    changes = "\n".join(
        f"- {rule.title} ({len(by_rule[name]):,})"
        for name, rule in RULES.items()
        if name in by_rule
    )
    return paragraphs(title(result, prefix), changes, _needs(result))


def body(result: Result, builds_compared: int, declined: frozenset[str], limit: int) -> str:
    def render(room: Room) -> str:
        fixed = [found for found in result.findings if found.fixed]
        unfixed = [found for found in result.findings if not found.fixed]
        return closing_nothing(
            paragraphs(
                _summary(result, fixed),
                lists.what_breaks(result.findings, result, with_fixed=True),
                before_merging(result, room),
                section("## What changed", *what_changed(fixed, room.halved())),
                _left(unfixed, declined, room),
                section(
                    "## Versions",
                    " ".join(filter(None, [_needs(result), _proof(builds_compared)])),
                    lists.targets(result, room),
                ),
                _FOOTER,
            )
        )

    return lists.fitted(render, limit)


def before_merging(result: Result, room: Room) -> str:
    room = room._replace(entries=max(room.entries, _CAUTIONS_KEPT))
    fixed = [found for found in result.findings if found.fixed]
    cautions = (
        (caution, found)
        for found in fixed
        if found.status is Status.REVIEW
        for caution in found.cautions or (f"{found.message} {found.advice}",)
    )
    warnings = "\n".join(bullet(prose(text)) for text in result.warnings[: room.entries])
    return section(
        "## Read before merging",
        lists.entries(cautions, room, lines=False, excerpts=True),
        section("**Steps that git cannot do**", lists.steps(fixed, room)),
        section("**About this scan**", warnings),
    )


def what_changed(fixed: Sequence[Finding], room: Room) -> list[str]:
    """Without line numbers: the diff has them, and they would move with every push."""
    by_rule = lists.group_by(fixed, lambda found: found.rule)
    listing = partial(lists.entries, room=room, lines=False, excerpts=False)
    return [
        section(
            f"### {rule.title} (`{name}`, {len(by_rule[name]):,})",
            listing((f"{found.message} {found.advice}", found) for found in by_rule[name]),
        )
        for name, rule in RULES.items()
        if name in by_rule
    ]


def _summary(result: Result, fixed: Sequence[Finding]) -> str:
    review = sum(found.status is Status.REVIEW for found in fixed)
    manual = sum(found.status is Status.MANUAL for found in result.findings)
    sentences = [
        f"**{counted(len(fixed), 'fix', 'fixes')} in {counted(len(result.changed), 'file')}.**"
    ]
    if review:
        sentences.append(f"{counted(review, 'has', 'have')} a consequence to read before merging.")
    else:
        sentences.append("The cluster ends up with the same objects.")
    if manual:
        sentences.append(f"{counted(manual, 'more problem needs', 'more problems need')} a person.")
    return " ".join(sentences)


def _left(unfixed: Sequence[Finding], declined: frozenset[str], room: Room) -> str:
    by_status = lists.group_by(unfixed, lambda found: found.status)
    fixable = by_status[Status.SAFE] + by_status[Status.REVIEW]
    held = [found for found in fixable if found.fingerprint not in declined]
    refused = len(fixable) - len(held)
    return section(
        "## Left for a person",
        lists.problems(by_status[Status.MANUAL], room),
        _aside(held, "held back; <code>k8sfix fix</code> applies them", room),
        _aside(by_status[Status.LATER], "for later, when the cluster is newer", room),
        f"{counted(refused, 'fix was', 'fixes were')} declined in a closed pull request."
        if refused
        else "",
    )


def _aside(findings: Sequence[Finding], why: str, room: Room) -> str:
    if not findings:
        return ""
    summary = f"{counted(len(findings), 'fix', 'fixes')} {why}"
    return folded(summary, lists.problems(findings, room.halved()))


def _needs(result: Result) -> str:
    needs = [str(release) for release in result.needs]
    return f"The result needs at least {listed(needs)}." if needs else ""


def _proof(builds_compared: int) -> str:
    if not builds_compared:
        return "No kustomize builds were compared."
    builds = counted(builds_compared, "kustomize build was", "kustomize builds were")
    return f"{builds} compared before and after, with no unintended difference."
