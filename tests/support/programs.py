"""Finds the real programs that `tests/install-programs.sh` installs."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / ".programs"


def require(name):
    """The path of a program, from `.programs/tools` or else from PATH."""
    folders = os.pathsep.join([str(PROGRAMS / "tools" / "bin"), os.environ["PATH"]])
    return Path(shutil.which(name, path=folders) or absent(name))


def require_apiserver(version):
    path = PROGRAMS / f"kubernetes-{version}" / "bin" / "kube-apiserver"
    return path if path.exists() else absent(f"kube-apiserver {version}")


def absent(what):
    """Skip the test, or fail it in CI."""
    message = f"{what} is not installed; see docs/development.md"
    if os.environ.get("CI"):
        pytest.fail(message)
    pytest.skip(message)
