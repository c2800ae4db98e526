"""The report for a person at a terminal: the place, the rule, the line and what to do."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from bot.reports.assumptions import assumptions, worth_naming
from bot.reports.causes import CODE_SPAN, advice_of, by_cause, merged, message_of, shape, steps_of
from bot.reports.report import Report, has_fix, summary_of_versions
from bot.reports.terminal import printable
from bot.reports.words import counted
from rewriters.model.findings import Finding, Status

_BOLD, _DIM, _RED, _GREEN, _YELLOW, _CYAN = 1, 2, 31, 32, 33, 36
_COLOURS = {Status.SAFE: _GREEN, Status.REVIEW: _YELLOW, Status.MANUAL: _RED, Status.LATER: _CYAN}
_LONGEST_SOURCE_LINE = 160
_LONGEST_EXCERPT = 12
_LISTED_WHOLE = 30  # findings; with more, each cause names only its first few places
_FEW_PLACES = 3
_LONG_LIST = re.compile(rf"(?<!,) (?:`[^`]+`, ){{{_FEW_PLACES},}}`[^`]+`\.\Z")
_TOKEN = re.compile(r"""[^\s,\]}]*?(?=:(\s|$))|[^\s,\]}]*""")


def render(report: Report, *, colour: bool = False) -> str:
    printer = Printer(report, colour=colour)
    findings = printer.findings(report.result.findings, may_shorten=True)
    blocks = [printer.preface(), findings, printer.hints(), printer.summary()]
    return "\n".join(block for block in blocks if block)


class Printer:
    def __init__(self, report: Report, *, colour: bool) -> None:
        self._report = report
        self._colour = colour
        self._source = lru_cache(maxsize=2)(self._source_lines)
        self._shown_folder = cache(self._folder_from_here)
        self._cautions: dict[str, int] = {}  # the number of each that has been said, by its shape

    def preface(self) -> str:
        result = self._report.result
        text = assumptions(result.targets, result.findings)
        return _joined([self._paint(text, _YELLOW)] if text else [])

    def findings(self, findings: Sequence[Finding], *, may_shorten: bool = False) -> str:
        is_long = may_shorten and len(findings) > _LISTED_WHOLE
        causes = (self._cause(same, is_long=is_long) for same in by_cause(findings))
        return "\n".join(map(_joined, causes))

    def line_by_line(self) -> str:
        result = self._report.result
        findings = (*result.findings, *result.hints)
        lines = [f"{self._heading(found)} {printable(found.message)}" for found in findings]
        return _joined(lines + [printable(f"warning: {text}") for text in result.warnings])

    def hints(self) -> str:
        """Two lines for each cause, however many places it has."""
        lines = []
        for same in by_cause(self._report.result.hints):
            more = f" and {len(same) - _FEW_PLACES:,} more" if same[_FEW_PLACES:] else ""
            places = ", ".join(map(self._place, same[:_FEW_PLACES]))
            lines.append(f"{self._label(same[0])} {printable(message_of(same))}")
            lines.append(self._paint(f"  {places}{more}", _DIM))
        advice = "No release breaks these. `--enable RULE` or `--enable all` acts on them."
        return _joined([*lines, advice] if lines else [])

    def summary(self) -> str:
        report, result = self._report, self._report.result
        steps = steps_of(result.findings)
        lines = [self._paint(f"warning: {text}", _YELLOW) for text in result.warnings]
        lines += [printable(line) for step in steps for line in _lines_of_step(step)]
        named = tuple(worth_naming(result.targets, result.findings))
        lines += [self._paint(t, _DIM) for t in summary_of_versions(replace(result, targets=named))]
        if report.builds_compared:
            builds = counted(report.builds_compared, "build")
            lines.append(self._paint(f"Compared {builds} before and after.", _DIM))
        lines += _by_rule(result.findings)
        lines += [self._paint(text, _BOLD) for text in _totals(report)]
        return _joined(lines)

    def _cause(self, same: list[Finding], *, is_long: bool) -> Iterator[str]:
        first, margin = same[0], "  "
        if same[1:] or is_long or (self._report.is_done(first) and first.status is Status.SAFE):
            yield f"{self._label(first)} {printable(message_of(same))}"
            shown = same[:_FEW_PLACES] if is_long and same[_FEW_PLACES + 1 :] else same
            for found in shown:
                place = self._paint(f"{self._place(found)}:{found.column}:", _BOLD)
                yield f"{margin}{place} {printable(found.subject)}".rstrip()
            if shown is not same:
                yield self._paint(f"{margin}… and {len(same) - len(shown):,} more", _DIM)
        else:
            yield f"{self._heading(first)} {printable(first.message)}"
            margin = " " * (len(str(first.line)) + 1)
            yield from self._snippet(first, margin)
        for label, text in [
            ("fix" if has_fix(first) else "help", advice_of(same)),
            *self._notes(same),
        ]:
            yield f"{margin}{self._paint(f'= {label}:', _BOLD)} {printable(text)}"
        excerpt = first.excerpt.splitlines() if len({f.excerpt for f in same}) == 1 else []
        for line in excerpt[:_LONGEST_EXCERPT]:
            yield f"{margin}    {printable(line[:_LONGEST_SOURCE_LINE])}"
        if len(excerpt) > _LONGEST_EXCERPT:
            yield f"{margin}    … {counted(len(excerpt) - _LONGEST_EXCERPT, 'more line')}"

    def _notes(self, same: list[Finding]) -> Iterator[tuple[str, str]]:
        """Each caution is said once, and has a number by which later causes refer to it."""
        alike = defaultdict(list)
        for caution in (text for found in same if has_fix(found) for text in found.cautions):
            alike[shape(caution)].append(caution)
        if said := sorted(self._cautions[form] for form in alike.keys() & self._cautions):
            yield "review", f"See {', '.join(f'[{number}]' for number in said)} above."
        for form in (form for form in alike if form not in self._cautions):
            self._cautions[form] = number = len(self._cautions) + 1
            share = f" (for {len(alike[form]):,} of these)" if len(alike[form]) < len(same) else ""
            yield f"review [{number}]", merged(alike[form]) + share

    def _place(self, finding: Finding) -> str:
        folder, _, name = finding.path.rpartition("/")
        return f"{self._shown_folder(folder)}{name}:{finding.line}"

    def _heading(self, finding: Finding) -> str:
        place = f"{self._place(finding)}:{finding.column}:"
        return f"{self._paint(place, _BOLD)} {self._label(finding)}"

    def _label(self, finding: Finding) -> str:
        label: str = "hint" if finding.hint else finding.status
        if self._report.is_done(finding):
            label = "fixed" if finding.status is Status.SAFE else "fixed, review"
        colour = _CYAN if finding.hint else _COLOURS[finding.status]
        return self._paint(f"{finding.rule} [{label}]", colour)

    def _snippet(self, finding: Finding, margin: str) -> Iterator[str]:
        lines = self._source(finding.path, self._report.written and not finding.fixed)
        if finding.line > len(lines) or not lines[finding.line - 1].strip():
            return
        line, column = lines[finding.line - 1], finding.column - 1
        start = column - 40 if column > _LONGEST_SOURCE_LINE - 40 else 0
        before = printable(("…" if start else "") + line[start:column])
        rest = line[column : start + _LONGEST_SOURCE_LINE]
        token = _TOKEN.match(rest)
        marks = "^" * max(1, len(printable(token[0])) if token else 1)
        cut = "…" if len(line) > start + _LONGEST_SOURCE_LINE else ""
        bar = self._paint("|", _DIM)
        yield f"{self._paint(f'{finding.line} |', _DIM)} {before}{printable(rest)}{cut}"
        yield f"{margin}{bar} {' ' * len(before)}{self._paint(marks, _COLOURS[finding.status])}"

    def _folder_from_here(self, folder: str) -> str:
        """What goes before a file's name, so that the terminal can open it."""
        here, root = Path.cwd(), self._report.root
        is_near = here.is_relative_to(root) or root.is_relative_to(here)
        shown = os.path.relpath(root / folder) if is_near else str(root / folder)
        return "" if shown == "." else f"{shown.removesuffix('/')}/"

    def _source_lines(self, path: str, after_fixes: bool) -> list[str]:
        content = self._report.files.get(path, b"")
        if after_fixes:
            content = self._report.result.changed.get(path, content)
        return content.decode("utf-8-sig", "replace").replace("\r\n", "\n").split("\n")

    def _paint(self, text: str, style: int) -> str:
        return f"\x1b[{style}m{printable(text)}\x1b[0m" if self._colour else printable(text)


def _lines_of_step(step: str) -> list[str]:
    """A long list at its end gets a line for each name."""
    names = _LONG_LIST.search(step)
    if not names:
        return [f"Outside git: {step}"]
    listed = (f"  {name.strip('`')}" for name in CODE_SPAN.findall(names[0]))
    return [f"Outside git: {step[: names.start()]}:", *listed]


def _by_rule(findings: Sequence[Finding]) -> list[str]:
    rules = [rule for rule, _ in Counter(found.rule for found in findings).most_common()]
    if len(rules) < 2:
        return []
    own = {rule: [found for found in findings if found.rule == rule] for rule in rules}
    return ["", *(f"{len(own[rule]):>6,} {rule}{_by_status(own[rule])}" for rule in rules), ""]


def _totals(report: Report) -> Iterator[str]:
    findings, left = report.result.findings, report.left
    if not findings:
        yield f"Nothing to fix in {counted(len(report.checked), 'file')}."
        return
    if report.applied:
        done = [found for found in findings if found.fixed]
        files = counted(len(report.result.changed), "file")
        verb = "Fixed" if report.written else "The patch fixes"
        yield f"{verb} {counted(len(done), 'finding')} in {files}{_by_status(done)}."
        yield f"Left: {len(left)}{_by_status(left)}." if left else "Nothing is left."
        return
    yield f"Found {counted(len(findings), 'finding')}{_by_status(findings)}."
    if len(findings) > _LISTED_WHOLE:
        yield "`--format concise` lists every place."
    fixable = sum(found.fixed for found in findings)
    fix = f"`k8sfix fix` fixes {fixable:,}; " if fixable else ""
    yield f"Next: {fix}`k8sfix explain RULE` says more about a rule."


def _by_status(findings: Iterable[Finding]) -> str:
    counts = Counter(found.status for found in findings)
    parts = [f"{counts[status]:,} {status}" for status in Status if counts[status]]
    return f" ({', '.join(parts)})" if parts else ""


def _joined(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
