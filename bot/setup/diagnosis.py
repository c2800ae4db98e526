"""The result of one check of an installation."""

from enum import StrEnum
from typing import NamedTuple


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


class Diagnosis(NamedTuple):
    level: Level
    text: str
    remedy: str = ""

    def lines(self, subject: str) -> list[str]:
        remedy = [f"{'':9}To mend: {self.remedy}"] if self.remedy else []
        return [f"{self.level:9}{subject}: {self.text}", *remedy]


def ok(text: str) -> Diagnosis:
    return Diagnosis(Level.OK, text)


def warning(text: str, remedy: str) -> Diagnosis:
    return Diagnosis(Level.WARNING, text, remedy)


def failed(text: str, remedy: str) -> Diagnosis:
    return Diagnosis(Level.FAILED, text, remedy)
