"""`# k8sfix: ignore[rule]` comments."""

import re
from collections import defaultdict

from rewriters.text import Node, Source
from rewriters.text.layout import all_comments

_IGNORE = re.compile(r"#\s*k8sfix:\s*ignore(?:\[([^\]]*)\]|(?![\w\[-]))")
_EVERY_RULE = "*"


class Exemptions:
    """A comment exempts its own line or, standing alone, the next, and all that is nested below.

    Above a document, or on an object's `apiVersion` or `kind`, it exempts the whole of it.
    """

    def __init__(self) -> None:
        self._by_source: dict[Source, _Comments] = {}

    def covers(self, node: Node, rule: str) -> bool:
        source = node.source
        if source not in self._by_source:
            self._by_source[source] = _Comments(source)
        if self._by_source[source].rules_for(node) & {rule, _EVERY_RULE}:
            return True
        return source.host is not None and self.covers(source.host, rule)


class _Comments:
    def __init__(self, source: Source) -> None:
        # Rule ids, by the line that the comment speaks of.
        self._above: dict[int, set[str]] = defaultdict(set)
        self._beside: dict[int, set[str]] = defaultdict(set)
        if "k8sfix:" in source.text:
            self._read(source)

    def rules_for(self, node: Node) -> set[str]:
        if not (self._above or self._beside):
            return set()
        lines = set()
        for holder in node.lineage():
            version, kind = holder.get("apiVersion"), holder.get("kind")
            if version and kind:
                lines |= {version.line, kind.line}
            if holder.parent:
                lines.add(holder.line)
        rules = (self._above[line] | self._beside[line] for line in lines)
        return self._above[node.document.line].union(*rules)

    def _read(self, source: Source) -> None:
        lines = source.masked.split("\n")
        next_content = 0
        for comment in all_comments(source):
            if not (match := _IGNORE.search(comment.text)):
                continue
            rules = {name.strip() for name in (match[1] or _EVERY_RULE).split(",")}
            line, column = source.place(comment.start)
            if not _is_empty(lines[line - 1][: column - 1]):
                self._beside[line] |= rules
                continue
            next_content = max(line, next_content)
            while next_content < len(lines) and _is_empty(lines[next_content - 1].split("#")[0]):
                next_content += 1
            self._above[next_content] |= rules


def _is_empty(text: str) -> bool:
    return text.strip() in ("", "---")
