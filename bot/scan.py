"""Turns a commit's files into the changes to propose. It runs in a child process."""

import pickle
import shutil
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from bot.proof import Proved, run_proved
from bot.repository_limits import Budget
from rewriters.files import is_wanted
from rewriters.findings import Result
from rewriters.options import Options

if TYPE_CHECKING:
    from bot.git import Clone

ALL_RULES = "all"
MOST_FIXES = 4000  # in one commit, so that a pull request's marker can name them all


class Scan(NamedTuple):
    result: Result  # of every rule together
    changes: dict[str, Proved]  # by rule id, or under ALL_RULES; each changes something


@dataclass(frozen=True)
class Snapshot:
    commit: str
    files: Mapping[str, bytes]
    budget: Budget
    # Few scans need the clone, and importing its modules would double the time of a small one.
    pickled_clone: bytes

    @classmethod
    def of(cls, clone: "Clone", commit: str) -> "Snapshot":
        budget = Budget()
        files = clone.read_files(commit, is_wanted, budget.admits)
        return cls(commit, files, budget, pickle.dumps(clone))

    def read_others(self, paths: Collection[str]) -> Mapping[str, bytes]:
        """Files that kustomize builds read and the rewriters do not."""
        if not paths:
            return {}
        clone: Clone = pickle.loads(self.pickled_clone)
        return clone.read_files(self.commit, paths.__contains__, Budget().admits)


def scan(snapshot: Snapshot, options: Options, *, per_rule: bool, prove: bool) -> Scan:
    """Each change applies to the snapshot by itself."""
    kustomize = shutil.which("kustomize") if prove else None

    def run(options: Options) -> Proved:
        result, builds = run_proved(
            snapshot.files, options, kustomize=kustomize, read_inputs=snapshot.read_others
        )
        return Proved(snapshot.budget.report(result), builds)

    def run_capped(options: Options) -> Proved:
        proved = run(options)
        fixes = list(dict.fromkeys(f.fingerprint for f in proved.result.findings if f.fixed))
        if len(fixes) <= MOST_FIXES:
            return proved
        return run(replace(options, declined=options.declined.union(fixes[MOST_FIXES:])))

    whole = run_capped(options)
    changes = {ALL_RULES: whole}
    if per_rule:
        changes = {
            rule: run_capped(replace(options, select=frozenset({rule}), enable=frozenset()))
            for rule in sorted({found.rule for found in whole.result.findings if found.fixed})
        }
    return Scan(whole.result, {name: c for name, c in changes.items() if c.result.changed})
