"""Builds the Flask app, with the routes that every role serves."""

import threading

import sqlalchemy as sa
from flask import Flask, Response
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, generate_latest
from werkzeug.exceptions import HTTPException, ServiceUnavailable

from bot.jobs.database import OUTAGES, run
from bot.jobs.metrics import FleetCollector
from bot.jobs.queue import Queue
from bot.settings import Settings
from bot.web import pages, webhooks

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; "
        "frame-ancestors 'none'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def create_app(
    settings: Settings, engine: sa.Engine, queue: Queue | None, stopping: threading.Event
) -> Flask:
    """Without a queue, as on a worker, it has only the probes and the metrics."""
    app = Flask(__name__)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    if queue:
        app.register_blueprint(webhooks.blueprint(settings, queue))
        app.register_blueprint(pages.blueprint(settings, engine))

    @app.get("/healthz")
    def healthz() -> Response:
        return Response("ok\n", mimetype="text/plain")

    @app.get("/readyz")
    def readyz() -> Response:
        if stopping.is_set():
            raise ServiceUnavailable("stopping")
        with engine.connect() as connection:
            run(connection, "SELECT version FROM k8sfix_schema").all()
        return healthz()

    @app.get("/metrics")
    def metrics() -> Response:
        text = generate_latest(REGISTRY) + generate_latest(FleetCollector(engine))
        return Response(text, content_type=CONTENT_TYPE_LATEST)

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    app.register_error_handler(HTTPException, _plain_error)
    for outage in OUTAGES:
        app.register_error_handler(outage, _database_error)
    return app


def _plain_error(error: HTTPException) -> Response:
    return Response(
        f"{error.description}\n", error.code, error.get_headers(), content_type="text/plain"
    )


def _database_error(_error: Exception) -> Response:
    return _plain_error(ServiceUnavailable("the database does not answer"))
