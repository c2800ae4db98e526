"""How much of one repository is read, and how a file that was left out is reported."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from rewriters.findings import Finding, Result, Status
from rewriters.limits import FILE_BYTES

FILES = 100_000
BYTES = 256 * 1024 * 1024


@dataclass
class Budget:
    files: int = 0
    size: int = 0
    refused: dict[str, str] = field(default_factory=dict)  # path to the limit that it met

    def admits(self, path: str, size: int) -> bool:
        size = min(size, FILE_BYTES + 1)  # no more of a file is ever read
        if self.files >= FILES:
            self.refused[path] = f"{FILES:,} files"
        elif self.size + size > BYTES:
            self.refused[path] = f"{BYTES // 2**20} MiB"
        else:
            self.files += 1
            self.size += size
        return path not in self.refused

    def report(self, result: Result) -> Result:
        """Add one finding for all the files that were refused."""
        if not self.refused:
            return result
        path, limit = next(iter(self.refused.items()))
        others = f" and {len(self.refused) - 1:,} more" if len(self.refused) > 1 else ""
        cause = f"This file{others} went unread: the limit is {limit} of YAML and JSON a repository"
        advice = "Move data and generated files out of the repository, or split it."
        result = with_unread(result, {path: cause}, advice)
        return replace(result, unread=result.unread.union(self.refused))


def with_unread(result: Result, causes: Mapping[str, str], advice: str) -> Result:
    """Report files that never reached the engine, so that nothing is called clean unseen."""
    unread = (
        Finding(
            rule="unreadable",
            status=Status.MANUAL,
            path=path,
            line=1,
            column=1,
            message=f"{cause}.",
            advice=advice,
        )
        for path, cause in causes.items()
    )
    findings = sorted((*result.findings, *unread), key=lambda found: (found.path, found.line))
    return replace(result, findings=tuple(findings), unread=result.unread.union(causes))
