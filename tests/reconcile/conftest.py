import itertools
from contextlib import ExitStack
from functools import cache

import pytest

from tests.reconcile.fleet import Installed
from tests.support.forges import FORGE_KINDS, forge_server

_numbers = itertools.count()


@pytest.fixture(scope="session")
def servers():
    """Starts each kind of forge when it is first needed."""
    with ExitStack() as stack:
        yield cache(lambda kind: stack.enter_context(forge_server(kind)))


@pytest.fixture(params=FORGE_KINDS)
def kind(request):
    """Narrow it with `parametrize("kind", ...)` where the forge makes no difference."""
    return request.param


@pytest.fixture
def scan_in_process(monkeypatch):
    """Saves starting Python for each scan, in tests that are about something else."""
    monkeypatch.setattr("bot.reconcile.job.call_in_child", lambda function, **limits: function())


@pytest.fixture
def install(servers, kind):
    server = servers(kind)

    def install(files, **flags):
        name = f"acme/policy-{next(_numbers)}"
        return Installed(server.create_repository(name, files, **flags))

    yield install
    if kind != "gitea":
        server.clear_faults()
        server.calls.clear()
        server.before_request = server.after_request = lambda call: None
