"""`# k8sfix: ignore[rule]` comments."""

import re

from rewriters.text import Node, Source
from rewriters.text.layout import all_comments, line_start

_IGNORE = re.compile(r"#\s*k8sfix:\s*ignore(?:\[([^\]]*)\]|(?![\w\[-]))")
_EVERY_RULE = "*"


class Exemptions:
    """A comment exempts its own line or, standing alone, the next, and all that is nested below.

    Above an object, or on its `apiVersion` or `kind`, it exempts the whole object.
    """

    def __init__(self) -> None:
        self._by_source: dict[Source, dict[int, set[str]]] = {}

    def covers(self, node: Node, rule: str) -> bool:
        if node.source not in self._by_source:
            self._by_source[node.source] = _rules_by_line(node.source)
        rules = self._by_source[node.source]
        if rules and any(rules.get(line, set()) & {rule, _EVERY_RULE} for line in _lines(node)):
            return True
        return node.source.host is not None and self.covers(node.source.host, rule)


def _lines(node: Node) -> set[int]:
    lines = set()
    for holder in node.lineage():
        headers = [holder.get("apiVersion"), holder.get("kind")]
        if all(headers):
            lines |= {header.line for header in headers if header}
        if holder.parent or all(headers) or holder is node:
            lines.add(holder.line)
        else:
            lines.add(-holder.line)  # a document without a header: only a comment above it counts
    return lines


def _rules_by_line(source: Source) -> dict[int, set[str]]:
    rules: dict[int, set[str]] = {}
    if "k8sfix:" not in source.text:
        return rules
    lines = source.masked.split("\n")
    for comment in all_comments(source):
        if not (match := _IGNORE.search(comment.text)):
            continue
        names = {name.strip() for name in (match[1] or _EVERY_RULE).split(",")}
        line = source.place(comment.start)[0]
        if _is_empty(source.masked[line_start(source.masked, comment.start) : comment.start]):
            while line < len(lines) and _is_empty(lines[line - 1].partition("#")[0]):
                line += 1
            rules.setdefault(-line, set()).update(names)
        rules.setdefault(line, set()).update(names)
    return rules


def _is_empty(text: str) -> bool:
    return text.strip() in ("", "---")
