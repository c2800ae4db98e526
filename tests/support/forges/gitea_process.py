"""Runs a real Gitea on loopback. It makes no outside calls."""

import getpass
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import requests

from tests.support.forges.base import wait_for
from tests.support.programs import require

ADMIN = "forge-admin"
PASSWORD = "test-password"

_CONFIG = """\
RUN_USER = {user}
WORK_PATH = {root}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[webhook]
ALLOWED_HOST_LIST = loopback
[picture]
DISABLE_GRAVATAR = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
"""


@contextmanager
def running_gitea():
    """Yields its URL."""
    program = require("gitea")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory(prefix="gitea-") as name:
        root, user = Path(name), "nobody" if os.geteuid() == 0 else getpass.getuser()
        (root / "app.ini").write_text(_CONFIG.format(user=user, root=root, port=port))
        options = {"cwd": root, "env": {"PATH": os.environ["PATH"], "HOME": name, "USER": user}}
        if os.geteuid() == 0:
            # Gitea refuses to run as root, and nobody may not reach the checkout.
            program = shutil.copy(program, root / "gitea")
            options |= {"user": user, "group": pwd.getpwnam(user).pw_gid, "extra_groups": []}
            for path in (root, root / "app.ini"):
                shutil.chown(path, user)
        command = [program, "--config", root / "app.ini", "--work-path", root]
        admin = ["admin", "user", "create", "--admin", "--must-change-password=false"]
        admin += ["--username", ADMIN, "--password", PASSWORD, "--email", "admin@example.test"]
        for step in (["migrate"], admin):
            done = subprocess.run(command + step, capture_output=True, timeout=120, **options)
            assert done.returncode == 0, done.stdout + done.stderr
        log = root / "gitea.log"
        with log.open("wb") as output:
            server = subprocess.Popen([*command, "web"], stdout=output, stderr=output, **options)
        try:
            wait_for(lambda: server.poll() is not None or _answers(url), 120)
            assert server.poll() is None, log.read_text()
            yield url
        finally:
            server.kill()
            server.wait()


def _answers(url):
    try:
        return requests.get(f"{url}/api/healthz", timeout=2).ok
    except requests.RequestException:
        return False
