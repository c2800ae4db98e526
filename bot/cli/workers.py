"""Spreads the engine's groups of files over the machine's cores."""

import gc
import signal
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from bot.runtime.cores import cores

if TYPE_CHECKING:
    from rewriters.engine.work import Batch

_WORTH_A_POOL = 512 * 1024  # on a lower cost, starting the workers takes longer than they save
_MOST_WORKERS = 8

_work: list[Callable[[], Any]] = []  # set before the fork, so that no file is pickled


def map_on_all_cores(function: Callable[["Batch"], Any], batches: list["Batch"]) -> Iterable[Any]:
    is_worth_it = sum(group.cost for batch in batches for group in batch) >= _WORTH_A_POOL
    return (
        _map_in_pool(function, batches) if is_worth_it and cores() > 1 else map(function, batches)
    )


def _map_in_pool(function: Callable[[Any], Any], groups: Iterable[Any]) -> Iterator[Any]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    _work[:] = [partial(function, group) for group in groups]
    workers = min(cores(), _MOST_WORKERS, len(_work))
    if workers < 2:
        yield from (task() for task in _work)
        return
    gc.freeze()  # or the workers' collections would copy every page that they share
    pool = ProcessPoolExecutor(workers, get_context("fork"), initializer=_stop_quietly)
    try:
        yield from pool.map(_do, range(len(_work)))
    finally:
        pool.shutdown(cancel_futures=True)
        _work.clear()


def _do(index: int) -> Any:
    return _work[index]()


def _stop_quietly() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C reaches the workers too
