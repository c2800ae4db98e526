"""Helm charts: which files belong to one, and what their templates call."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from rewriters.repository.file import File, Form, per_file
from rewriters.repository.paths import PROGRAM_SUFFIXES, is_script
from rewriters.text.actions import Script
from rewriters.text.reader import LimitError

_VALUES = re.compile(r"(ci/)?([^/]*[-_.])?values([-_.][^/]*)?\.ya?ml")
_DEFINE = re.compile(r"""\{\{-?\s*define\s+"([^"]+)\"""")
_CALL = re.compile(r"""(?<![\w.$"/-])(?:include|template)\s++(?:"([^"]++)"|[($.])""")


def folders_above(path: str) -> Iterator[str]:
    """Nearest first, down to the root, which is ""."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def chart_folders(paths: Iterable[str]) -> set[str]:
    return {posixpath.dirname(path) for path in paths if f"/{path}".endswith("/Chart.yaml")}


def files_of_charts(paths: Collection[str]) -> dict[str, set[str]]:
    """For each chart's folder, all that lies in it, subcharts included."""
    charts: dict[str, set[str]] = {folder: set() for folder in chart_folders(paths)}
    for path in paths if charts else ():
        for folder in charts.keys() & folders_above(path):
            charts[folder].add(path)
    return charts


def chart_of(path: str, charts: Collection[str]) -> str | None:
    return next((folder for folder in folders_above(path) if folder in charts), None)


def form_of(path: str, charts: Collection[str]) -> Form:
    if path.lower().endswith(PROGRAM_SUFFIXES) or is_script(path):
        return Form.TEXT
    chart = chart_of(path, charts) if charts else None
    if chart is None:
        return Form.PLAIN
    inside = path.removeprefix(chart).removeprefix("/")
    if inside.startswith("templates/"):
        return Form.CHART_TEMPLATE
    return Form.CHART_VALUES if _VALUES.fullmatch(inside) else Form.PLAIN


class Helper(NamedTuple):
    script: Script
    start: int
    end: int

    @property
    def code(self) -> str:
        """Its text without the comments."""
        pieces = (piece for _, piece in self.script.pieces(self.start, self.end))
        return "".join(p if isinstance(p, str) else p.text * (p.keyword != "/*") for p in pieces)


class Helpers:
    """The named templates of a chart and its subcharts."""

    def __init__(self, files: Iterable[File]) -> None:
        self._by_name: dict[str, list[Helper]] = {}
        for file in files:
            if file.form is Form.CHART_TEMPLATE and b"define" in file.data:
                with suppress(LimitError):
                    self._add(script_in(file))

    def named(self, name: str) -> list[Helper]:
        return self._by_name.get(name, [])

    def expand(self, text: str) -> tuple[str, bool]:
        """The text with that of every helper that it reaches, and whether all were found."""
        texts, seen = [text], set[str]()
        for part in texts:
            for name in sorted(set(calls_in(part)) - seen):
                seen.add(name)
                texts += (helper.code for helper in self.named(name))
        return "\n".join(texts), seen <= self._by_name.keys()

    def _add(self, script: Script) -> None:
        for action in script.actions:
            if name := _DEFINE.match(action.text):
                end = script.block_of[action].actions[-1].start
                self._by_name.setdefault(name[1], []).append(Helper(script, action.end, end))


@per_file
def script_in(file: File) -> Script:
    """The actions of a template, which need not be YAML."""
    return Script(file.text)


def calls_in(text: str) -> list[str]:
    """The names of the helpers that it calls, with "" for one whose name is computed."""
    return _CALL.findall(text)
