"""Runs the engine, and has the real kustomize confirm that its fixes change nothing else."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from bot.errors import K8sfixError
from bot.proof.prover import Files, Outcome, Prover, ReadInputs, Verdict
from rewriters import engine
from rewriters.findings import Result, code
from rewriters.options import Options

Progress = Callable[[int, int], None]


class Proved(NamedTuple):
    result: Result
    builds_compared: int


def run_proved(
    files: Files,
    options: Options,
    *,
    kustomize: str | None,
    read_inputs: ReadInputs | None = None,
    map_groups: Callable[..., Any] = map,
    progress: Progress | None = None,
    proof_progress: Progress | None = None,
) -> Proved:
    """Withdraw each fix that changes a build by more than its own upgrade.

    Without the path of a `kustomize` there is no proof. `read_inputs(paths)` supplies the files
    that builds read and `files` lacks; for any that it does not, both builds get a placeholder.
    """
    result = engine.run(files, options, map_groups=map_groups, progress=progress)
    if kustomize is None or not result.changed:
        return Proved(result, 0)
    prover = Prover(files, result, kustomize, read_inputs)
    verdicts: dict[str, Verdict] = {}
    while True:
        folders = prover.affected(result)
        for done, (folder, verdict) in enumerate(prover.judge(folders, result), 1):
            verdicts[folder] = verdict
            if proof_progress:
                proof_progress(done, len(folders))
        faults = {f: verdicts[f].fault for f in folders if verdicts[f].outcome is Outcome.FAULTY}
        if not faults:
            break
        withdrawn = _blame(prover, faults, result, options)
        if withdrawn.keys() <= options.withdrawn.keys():
            raise K8sfixError(f"the build of {code(min(faults))} changes, and no fix is to blame")
        options = replace(options, withdrawn={**options.withdrawn, **withdrawn})
        result = engine.run(files, options, map_groups=map_groups, progress=progress)

    skipped = (Outcome.NOT_LOCAL, Outcome.UNBUILDABLE)
    compared = sum(verdict.outcome not in skipped for verdict in verdicts.values())
    warnings = (*result.warnings, *_not_compared({folder: verdicts[folder] for folder in folders}))
    return Proved(replace(result, warnings=warnings), compared)


def _blame(
    prover: Prover, faults: Mapping[str, str], result: Result, options: Options
) -> dict[str, str]:
    reasons: dict[str, str] = {}
    for folder, fault in faults.items():
        if not reasons.keys().isdisjoint(prover.suspects(folder, result)):
            continue  # probably the same fault seen from an overlay; the next round will tell
        reason = f"With it, the kustomize build of {code(folder or '.')} is not the same: {fault}."
        reasons |= dict.fromkeys(prover.culprits(folder, result, options), reason)
    return reasons


def _not_compared(verdicts: Mapping[str, Verdict]) -> Iterator[str]:
    for outcome, why in (
        (Outcome.NOT_LOCAL, "it needs a URL, a chart, a plugin or a file that k8sfix may not read"),
        (Outcome.UNBUILDABLE, "it fails with or without the fixes"),
    ):
        if folders := sorted(f for f, verdict in verdicts.items() if verdict.outcome is outcome):
            error = verdicts[folders[0]].fault
            yield (
                f"The build of {code(folders[0] or '.')} was not compared: {why}"
                f"{f' ({code(error)})' if error else ''}."
                f"{f' The same holds for {len(folders) - 1} more.' if folders[1:] else ''}"
            )
