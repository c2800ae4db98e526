"""Clones that do not outlive their job, even if its process is killed."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from bot.git.clone import Clone
from bot.git.process import Remote
from bot.settings import LimitSettings

_PREFIX = "k8sfix-clone-"


@contextmanager
def temporary_clone(remote: Remote, limits: LimitSettings) -> Iterator[Clone]:
    """An empty clone in the temporary folder, where those of dead processes are removed first."""
    _remove_abandoned_clones()
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
    with ExitStack() as stack:
        stack.enter_context(_locked(folder, fcntl.LOCK_EX))
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        clone = Clone(folder, remote, limits)
        clone.initialize()
        yield clone


def _remove_abandoned_clones() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # in use, gone, or another user's
            if not any(folder.iterdir()):
                continue  # its owner may be about to lock it
            with _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
                shutil.rmtree(folder)


@contextmanager
def _locked(folder: Path, operation: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, operation)
        yield
    finally:
        os.close(descriptor)
