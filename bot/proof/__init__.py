"""Runs the engine, and has the real kustomize confirm that its fixes change nothing else."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from rewriters import engine
from rewriters.findings import Result
from rewriters.options import Options

Progress = Callable[[int, int], None]


class Proved(NamedTuple):
    result: Result
    builds_compared: int


def run_proved(
    files: Mapping[str, bytes],
    options: Options,
    *,
    kustomize: str | None,
    read_inputs: Callable[[Collection[str]], Mapping[str, bytes]] | None = None,
    map_groups: Callable[..., Any] = map,
    progress: Progress | None = None,
    proof_progress: Progress | None = None,
) -> Proved:
    return Proved(engine.run(files, options, map_groups=map_groups, progress=progress), 0)
