"""`make demo`: the bot's job on a repository with the faults of tests/cases/incidents."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bot.cli import main

ROOT = Path(__file__).resolve().parents[1]
INCIDENTS = ROOT / "tests" / "cases" / "incidents"


def make_remote(folder):
    """A bare repository with one folder for each incident."""
    work, remote = folder / "work", folder / "fleet.git"
    for case in sorted(INCIDENTS.glob("*/input")):
        shutil.copytree(case, work / case.parent.name)
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    author = ("-c", "user.name=demo", "-c", "user.email=demo@example.com")
    for command in (
        ("init", "--quiet", "--initial-branch=main"),
        ("add", "."),
        (*author, "commit", "--quiet", "--message=Add manifests"),
        ("clone", "--quiet", "--bare", ".", str(remote)),
    ):
        subprocess.run(["git", *command], cwd=work, env=environment, check=True)
    return remote


def demo():
    with tempfile.TemporaryDirectory(prefix="k8sfix-demo-") as folder:
        remote = make_remote(Path(folder))
        config = Path(folder, "config.yaml")  # so that no config.yaml here takes part
        config.write_text("{}\n")
        print(f"$ k8sfix run --diff {remote}\n")
        return main(["run", "--diff", "--config", str(config), str(remote)])


if __name__ == "__main__":
    sys.exit(demo())
