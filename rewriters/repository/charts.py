"""Helm charts: which files belong to one, and what their templates call."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator

from rewriters.repository.file import File, Form

_VALUES = re.compile(r"(ci/)?([^/]*[-_.])?values([-_.][^/]*)?\.ya?ml")
_DEFINE = re.compile(r"""\{\{-?\s*define\s+"([^"]+)\"""")
_CALL = re.compile(r"""\b(?:include|template)\s+"([^"]+)\"""")
_COMMENT = re.compile(r"/\*(?:[^*]|\*(?!/))*+(?:\*/)?")


def folders_above(path: str) -> Iterator[str]:
    """Nearest first, down to the root, which is ""."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def chart_folders(paths: Iterable[str]) -> set[str]:
    return {posixpath.dirname(path) for path in paths if f"/{path}".endswith("/Chart.yaml")}


def chart_of(path: str, charts: Collection[str]) -> str | None:
    return next((folder for folder in folders_above(path) if folder in charts), None)


def form_of(path: str, charts: Collection[str]) -> Form:
    chart = chart_of(path, charts) if charts else None
    if chart is None:
        return Form.PLAIN
    inside = path.removeprefix(chart).removeprefix("/")
    if inside.startswith("templates/"):
        return Form.CHART_TEMPLATE
    return Form.CHART_VALUES if _VALUES.fullmatch(inside) else Form.PLAIN


class Helpers:
    """The named templates of a chart and its subcharts."""

    def __init__(self, files: Iterable[File]) -> None:
        self._bodies: dict[str, str] = {}
        for file in files:
            if file.form is Form.CHART_TEMPLATE and b"define" in file.data:
                _, *parts = _DEFINE.split(_COMMENT.sub("", file.data.decode(errors="replace")))
                for name, body in zip(parts[::2], parts[1::2], strict=True):
                    self._bodies[name] = self._bodies.get(name, "") + body

    def expand(self, text: str) -> tuple[str, bool]:
        """The text with that of every helper that it reaches, and whether all were found."""
        texts, seen = [text], set[str]()
        for part in texts:
            for name in set(_CALL.findall(part)) - seen:
                seen.add(name)
                texts.append(self._bodies.get(name, ""))
        return "\n".join(texts), seen <= self._bodies.keys()
