"""Lists of findings in Markdown: each thing said once, and no longer than the forge allows."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from bot.reports.markdown import bullet, counted, fenced, folded, paragraphs, place, prose, section
from rewriters.findings import Finding, Result, Status, code
from rewriters.releases import Release

K = TypeVar("K", bound=Hashable)

_CODE_SPAN = re.compile(r"`[^`]+`")
_UNFOLDED_PLACES = 3
_EXCERPT_LINES = 20
_EXCERPT_CHARACTERS = 1200


class Room(NamedTuple):
    """How long a list may grow."""

    entries: int
    places: int  # under one entry

    def halved(self) -> "Room":
        return Room(max(1, self.entries // 2), max(1, self.places // 4))


_ROOMS = [Room(200, 400), Room(100, 100), Room(60, 40), Room(60, 12), Room(40, 4), Room(20, 1)]
_ROOMS += [Room(8, 1), Room(2, 1)]


def fitted(render: Callable[[Room], str], limit: int) -> str:
    """The fullest rendering within the limit."""
    for room in _ROOMS:
        if len(text := render(room)) <= limit:
            return text
    return text[:limit].rpartition("\n\n")[0]


def group_by(findings: Iterable[Finding], key: Callable[[Finding], K]) -> dict[K, list[Finding]]:
    groups = defaultdict(list)
    for found in findings:
        groups[key(found)].append(found)
    return groups


def problems(findings: Sequence[Finding], room: Room) -> str:
    """What is wrong and what to do, by line."""
    said = ((f"{found.message} {found.advice}", found) for found in findings)
    return entries(said, room, lines=True, excerpts=True)


def entries(said: Iterable[tuple[str, Finding]], room: Room, *, lines: bool, excerpts: bool) -> str:
    """One list item for each text, with its places. Texts that differ only in code share one."""
    alike: dict[str, list[tuple[str, Finding]]] = defaultdict(list)
    for text, found in said:
        alike[_CODE_SPAN.sub("`", text)].append((text, found))
    groups = sorted(alike.values(), key=len, reverse=True)
    items = [bullet(_entry(group, room, lines, excerpts)) for group in groups[: room.entries]]
    if hidden := sum(map(len, groups[room.entries :])):
        items.append(f"- … and {hidden:,} more, which `k8sfix check` lists.")
    return "\n".join(items)


def _entry(group: list[tuple[str, Finding]], room: Room, lines: bool, excerpts: bool) -> str:
    spans = [_CODE_SPAN.findall(text) for text, _ in group]
    varying = [index for index, values in enumerate(zip(*spans, strict=True)) if len({*values}) > 1]
    shared_excerpt = len({found.excerpt for _, found in group}) == 1
    rows = []
    for (_, found), values in zip(group, spans, strict=True):
        row = place(found.path, found.line if lines else None)
        if varying:
            row += ": " + ", ".join(prose(values[index]) for index in varying)
        elif found.subject and excerpts:
            row += f": {code(found.subject)}"
        if excerpts and not shared_excerpt and found.excerpt:
            row += f"\n{_excerpt(found)}"
        rows.append(row)
    text, first = group[0]
    excerpt = _excerpt(first) if excerpts and shared_excerpt and first.excerpt else ""
    return "\n".join(filter(None, [prose(text), excerpt, _places(list(dict.fromkeys(rows)), room)]))


def _places(rows: list[str], room: Room) -> str:
    shown = [bullet(row) for row in rows[: room.places]]
    if len(rows) > room.places:
        shown.append(f"- … and {len(rows) - room.places:,} more")
    if len(rows) <= _UNFOLDED_PLACES:
        return "\n".join(shown)
    return folded(counted(len(rows), "place"), "\n".join(shown)) + "\n"


def _excerpt(found: Finding) -> str:
    whole = found.excerpt.rstrip()
    shown = "\n".join(whole[:_EXCERPT_CHARACTERS].split("\n")[:_EXCERPT_LINES])
    return fenced(shown if shown == whole else f"{shown}\n# …", "yaml")


def is_broken(found: Finding, result: Result) -> bool:
    """Whether a version that runs now refuses it."""
    if found.status is Status.LATER:
        return False
    if found.breaks_in is None:
        return False
    product, version = found.breaks_in
    return any(t.product == product and t.version >= version for t in result.targets)


def what_breaks(findings: Sequence[Finding], result: Result, *, with_fixed: bool) -> str:
    """A table by release. It holds no text from the repository."""
    by_release: dict[Release | None, list[Finding]] = group_by(findings, lambda f: f.breaks_in)
    releases = sorted(filter(None, by_release), key=lambda r: (r.product.label, r.version))
    if not releases:
        return ""
    rows = []
    for release in releases:
        group = by_release[release]
        when = "now" if any(is_broken(found, result) for found in group) else "on upgrade"
        fixed = sum(found.fixed for found in group)
        counts = f"{fixed:,} | {len(group) - fixed:,}" if with_fixed else f"{len(group):,}"
        rows.append(f"| {release} | {when} | {counts} |")
    counts, alignment = ("Fixed here | Left", "--: | --:") if with_fixed else ("Findings", "--:")
    header = [f"| Refused from | Breaks | {counts} |", f"| --- | --- | {alignment} |"]
    return section("## What breaks", "\n".join(header + rows))


def steps(findings: Iterable[Finding], room: Room) -> str:
    texts = list(dict.fromkeys(step for found in findings for step in found.steps))
    items = [bullet(prose(text)) for text in texts[: room.entries]]
    if len(texts) > room.entries:
        items.append(f"- … and {len(texts) - room.entries:,} more, which `k8sfix check` lists.")
    return "\n".join(items)


def targets(result: Result, room: Room) -> str:
    items = [
        f"- {Release(target.product, target.version)}"
        + (f" for {code(target.paths)}" if target.paths else "")
        + f" ({prose(target.origin)})"
        for target in result.targets[: room.entries]
    ]
    if not items:
        return ""
    return paragraphs(
        "Checked against these versions. If others run, set `targets` in `.k8sfix.yaml`.",
        "\n".join(items),
    )
