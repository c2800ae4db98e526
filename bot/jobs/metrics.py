"""Prometheus metrics. None names a repository, since they are served without a password."""

from collections.abc import Iterator

import sqlalchemy as sa
from prometheus_client import Counter, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from bot.jobs import history
from bot.jobs.database import OUTAGES, run

WEBHOOKS = Counter("k8sfix_webhooks", "Webhooks received", ["forge", "result"])
JOBS = Counter("k8sfix_jobs", "Jobs run", ["kind", "result"])
JOB_SECONDS = Histogram(
    "k8sfix_job_seconds", "How long jobs ran", ["kind"], buckets=(0.25, 1, 2.5, 10, 30, 120, 600)
)
PULL_REQUESTS = Counter("k8sfix_pull_requests", "Pull requests written", ["action"])
TAKEOVERS = Counter("k8sfix_takeovers", "Jobs taken over from a worker that went silent")


class FleetCollector(Collector):
    """Figures from the database, which every process reports alike."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            states = history.count_by_state(self._engine)
            with self._engine.connect() as connection:
                backlog = run(
                    connection, "SELECT count(rank) FROM k8sfix_repositories"
                ).scalar_one()
        except OUTAGES:
            states = None
        yield GaugeMetricFamily("k8sfix_database_up", "Whether it answers", int(states is not None))
        if states is None:
            return
        yield GaugeMetricFamily("k8sfix_backlog", "Checks that are running or owed", backlog)
        repositories = GaugeMetricFamily(
            "k8sfix_repositories", "Repositories, by the result of their last run", labels=["state"]
        )
        for state, total in states.items():
            repositories.add_metric([state], total)
        yield repositories
