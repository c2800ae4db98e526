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
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from dbos import DBOS

from bot.jobs import metrics
from bot.jobs.database import run

log = logging.getLogger(__name__)

_SILENT_LOOKS = 6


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
    """Silence is counted in this worker's own looks at the database, not in seconds.

    So clocks need not agree, and an outage of the database makes nobody seem dead.
    """

    def __init__(self, engine: sa.Engine, name: str, silence_seconds: float) -> None:
        self.interval = silence_seconds / _SILENT_LOOKS  # for both `beat` and `watch`
        self._engine = engine
        self._name = name
        self._looks: dict[tuple[str, int], int] = {}  # how often a worker showed the same count

    def beat(self) -> None:
        with self._engine.begin() as connection:
            run(
                connection,
                """INSERT INTO k8sfix_workers AS old VALUES (:id, 0)
                   ON CONFLICT (id) DO UPDATE SET beats = old.beats + 1""",
                id=self._name,
            )

    def watch(self) -> None:
        """Take over from the workers that have left or gone silent."""
        # Jobs are read first: a worker beats before it takes any, so a new one is not missed.
        running = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        with self._engine.connect() as connection:
            beats = {row.id: row.beats for row in run(connection, "SELECT * FROM k8sfix_workers")}
        self._looks = {worker: self._looks.get(worker, 0) + 1 for worker in beats.items()}
        living = {name for (name, _), looks in self._looks.items() if looks <= _SILENT_LOOKS}
        living.add(self._name)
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
