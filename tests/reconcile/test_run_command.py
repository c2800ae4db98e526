import os
import subprocess
import sys

import pytest

from bot.cli import main
from tests.demo import ROOT
from tests.reconcile.fleet import ALL, NUMERIC_KEY, SETTINGS, fixed_role, role, security_policy
from tests.support.forges.base import BareRepository


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("K8SFIX_")]:
        monkeypatch.delenv(name)

    def run(*args, status=0):
        assert main(["run", *map(str, args)]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


@pytest.fixture
def remote(tmp_path):
    def remote(files):
        bare = BareRepository(tmp_path / "remote.git")
        bare.commit("refs/heads/main", None, files)
        return bare

    return remote


def test_a_git_remote_gets_the_branch_once_and_the_text_is_printed(run, remote):
    bare = remote({"a.yaml": role("a")})
    printed = run(bare.path)
    assert "## What changed" in printed
    assert printed.endswith(f"Pushed {ALL}\n")
    assert bare.files(ALL)["a.yaml"] == fixed_role("a").encode()
    assert run(bare.path).endswith(f"Up to date: {ALL}\n")

    theirs = bare.commit(f"refs/heads/{ALL}", bare.head(ALL), {"notes.md": "Mine\n"})
    assert "Left alone" in run(bare.path)
    assert bare.head(ALL) == theirs


def test_a_dry_run_prints_the_diff_for_the_chosen_rules(run, remote):
    bare = remote({"a.yaml": role("a"), "n.yaml": NUMERIC_KEY})
    printed = run("--dry-run", "--select", "numeric-key", bare.path)
    assert "\n-  8080: web\n" in printed
    assert "a.yaml" not in printed
    assert list(bare.branches()) == ["main"]


def test_what_needs_a_person_is_printed(run, remote):
    assert "`p.yaml:1`" in run(remote({"p.yaml": security_policy("p")}).path)


def test_a_refused_push_is_an_error_with_the_remotes_reason(run, remote):
    bare = remote({"a.yaml": role("a")})
    hook = bare.path / "hooks" / "pre-receive"
    hook.parent.mkdir()
    hook.write_text("#!/bin/sh\necho 'Frozen until Monday'\nexit 1\n")
    hook.chmod(0o755)
    assert "Frozen until Monday" in run(bare.path, status=2)


def test_invalid_settings_are_an_error(run, remote):
    assert ".k8sfix.yaml:1: unknown key" in run(remote({SETTINGS: "a: b"}).path, status=2)


@pytest.mark.parametrize(
    ("location", "message"),
    [("nowhere", "neither a folder nor a git URL"), ("gitea:name", "expected gitea:owner/name")],
)
def test_a_wrong_location(run, location, message):
    error = run(location, status=2)
    assert message in error
    assert "unexpected" not in error


@pytest.mark.parametrize("kind", ["github-token"])
def test_a_forge(run, install, monkeypatch):
    site = install({"a.yaml": role("a")}, fork=True)
    for name, value in site.server.environment().items():
        monkeypatch.setenv(name, value)
    assert run(f"github:{site.name}").startswith(f"Opened {site.server.url}")
    run("--select", "numeric-key", f"github:{site.name}")
    assert [pull.state for pull in site.pulls()] == ["open"]  # a narrowed scan closes nothing

    monkeypatch.setenv("K8SFIX_ALLOWED_OWNERS", "others")
    assert "allowed_owners" in run(f"github:{site.name}", status=2)


def test_the_demo_prints_a_pull_request_and_its_diff():
    command = [sys.executable, "-m", "tests.demo"]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    for part in (
        "## Read before merging",
        "## Left for a person",
        "+  preserveUnknownFields: false",
    ):
        assert part in printed
