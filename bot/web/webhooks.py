"""Verifies a webhook, stores its job, and only then answers."""

import logging

from flask import Blueprint, Response, request

from bot.forges import webhooks
from bot.jobs import logs, metrics
from bot.jobs.database import OUTAGES
from bot.jobs.queue import Queue
from bot.settings import Settings

log = logging.getLogger(__name__)


def blueprint(settings: Settings, queue: Queue) -> Blueprint:
    routes = Blueprint("webhooks", __name__)

    @routes.post("/webhooks/<any(github, gitlab, gitea):forge>")
    def receive(forge: str) -> Response:
        try:
            delivery = webhooks.receive(forge, settings, dict(request.headers), request.get_data())
        except webhooks.Unverified as error:
            return _answer(forge, 401, "unverified", str(error))
        except webhooks.Malformed as error:
            return _answer(forge, 400, "malformed", str(error))
        subject = f"{forge}:{delivery.events[0].repository}" if len(delivery.events) == 1 else forge
        with logs.about(repository=subject, delivery=delivery.id):
            try:
                stored = queue.accept(forge, delivery.id, delivery.events)
            except OUTAGES as error:
                log.error("%s", error)
                return _answer(forge, 503, "unstored", "the database does not answer")
            return _answer(forge, 202, "accepted") if stored else _answer(forge, 200, "ignored")

    return routes


def _answer(forge: str, status: int, result: str, reason: str = "") -> Response:
    text = f"{result}: {reason}" if reason else result
    metrics.WEBHOOKS.labels(forge, result).inc()
    log.log(logging.WARNING if reason else logging.INFO, "%s webhook %s", forge, text)
    return Response(f"{text}\n", status, mimetype="text/plain")
