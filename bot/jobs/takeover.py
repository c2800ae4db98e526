"""Gets the jobs of a dead worker running again.

DBOS resumes a job when a process starts with the name of the one that was running it. So a worker
takes its name from a file that it holds locked: after a crash, the next process on that machine
inherits both. For a worker that never comes back, the others notice that its heartbeat has stopped.
"""

import fcntl
import hashlib
import itertools
import logging
import os
import secrets
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from dbos import DBOS

from bot.jobs import metrics
from bot.jobs.database import run

log = logging.getLogger(__name__)


@contextmanager
def worker_name(engine: sa.Engine) -> Iterator[str]:
    """A name that no living worker has, and that a crashed one had if there was one."""
    place = f"{engine.url} {Path(engine.url.database or '').absolute()} {os.getuid()}"
    prefix = f"k8sfix-worker-{hashlib.sha256(place.encode()).hexdigest()[:12]}"
    for number in itertools.count():
        path = Path(tempfile.gettempdir(), f"{prefix}-{number}")
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        with os.fdopen(descriptor, "r+") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            if not (name := file.read()):
                name = f"{socket.gethostname()}-{secrets.token_hex(4)}"
                print(name, end="", file=file, flush=True)
            yield name
            path.unlink(missing_ok=True)
            return


class Heartbeat:
    """Silence is timed on this worker's clock, so the machines' clocks need not agree."""

    def __init__(self, engine: sa.Engine, name: str, silence_seconds: float) -> None:
        self._engine = engine
        self._name = name
        self._silence_seconds = silence_seconds
        self._heard: dict[tuple[str, int], float] = {}  # a worker's count of beats, and since when

    def beat(self) -> dict[str, int]:
        """Say that this worker lives, and return everyone's count of beats."""
        with self._engine.begin() as connection:
            run(
                connection,
                """INSERT INTO k8sfix_workers AS old VALUES (:id, 0)
                   ON CONFLICT (id) DO UPDATE SET beats = old.beats + 1""",
                id=self._name,
            )
            return {row.id: row.beats for row in run(connection, "SELECT * FROM k8sfix_workers")}

    def watch(self) -> None:
        """Beat, and take over from the workers that have left or gone silent."""
        # If the database is away, all are silent through no fault of theirs: start timing afresh.
        heard, self._heard = self._heard, {}
        running = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        beats = self.beat()
        now = time.monotonic()
        self._heard = {worker: heard.get(worker, now) for worker in beats.items()}
        living = {n for (n, _), since in self._heard.items() if now - since < self._silence_seconds}
        for name in {job.executor_id for job in running if job.executor_id} - living:
            taken = len(DBOS.recover_workflows([name]))
            metrics.TAKEOVERS.inc(taken)
            log.warning("took over %d jobs from the worker %s", taken, name)
        for name in beats.keys() - living:
            self._remove(name)

    def leave(self) -> None:
        """Let the others take over without waiting."""
        self._remove(self._name)

    def _remove(self, name: str) -> None:
        with self._engine.begin() as connection:
            run(connection, "DELETE FROM k8sfix_workers WHERE id = :id", id=name)
