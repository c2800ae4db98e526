"""`k8sfix doctor` names each fault, and how to mend it."""

import re
from datetime import date, timedelta
from pathlib import Path

import pytest

from bot.cli import main
from tests.forges.steps import FILES, new_owner


@pytest.fixture
def doctor(tmp_path, monkeypatch, capsys):
    """Returns the status, and the lines of each problem."""
    monkeypatch.chdir(tmp_path)

    def doctor(server=None, **variables):
        given = {f"K8SFIX_{name}": value for name, value in variables.items()}
        for name, value in ((server.environment() if server else {}) | given).items():
            monkeypatch.setenv(name, value)
        status, output = main(["doctor"]), capsys.readouterr().out
        problems = re.findall(r"^(?:warning|failed) .*\n +To mend: .*", output, re.MULTILINE)
        assert len(problems) == len(re.findall("^(warning|failed)", output, re.MULTILINE))
        return status, "\n".join(problems)

    return doctor


@pytest.mark.parametrize("kind", ["github", "github_token", "gitlab"])
def test_a_sound_installation_passes_and_nothing_is_written(request, doctor, kind):
    server = request.getfixturevalue(kind)
    server.create_repository("acme/deploy", FILES)

    status, problems = doctor(server, ALLOWED_OWNERS="elsewhere,acme")

    assert (status, server.writes) == (0, [])
    assert server.name not in problems


@pytest.mark.parametrize(
    ("variables", "problem"),
    [
        ({}, "no forge is set up"),
        ({"WORKERS": "0"}, "K8SFIX_WORKERS"),
        ({"DATABASE_URL": "sqlite:////dev/null/k8sfix.sqlite"}, "database: "),
    ],
)
def test_faults_in_the_settings(doctor, variables, problem):
    status, problems = doctor(**variables)

    assert status == 1
    assert problem in problems


def test_missing_and_old_programs(doctor, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert re.search("failed +git: not found(.|\n)*warning +kustomize: not found", doctor()[1])

    (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.9.5\n")
    (tmp_path / "git").chmod(0o755)
    assert "2.9.5 is too old" in doctor()[1]


def test_faults_of_an_app(doctor, github):
    assert "/installations/new" in doctor(github)[1]

    github.create_repository("acme/deploy", FILES)
    github.permissions["contents"], github.events = "read", ["push"]
    status, problems = doctor(github)
    assert status == 1
    assert "may not write contents" in problems
    assert "does not receive pull_request, issue_comment" in problems

    assert "check github.app_id" in doctor(github, GITHUB__APP_ID="1")[1]


def test_a_token_that_will_expire_is_a_warning(doctor, github_token, gitlab):
    soon = date.today() + timedelta(days=5)
    github_token.token_headers["GitHub-Authentication-Token-Expiration"] = f"{soon} 08:00:00 UTC"
    gitlab.token["expires_at"] = str(soon)
    for server in (github_token, gitlab):
        server.create_repository("acme/deploy", FILES)
        status, problems = doctor(server)

        assert status == 0
        assert f"{server.name}: the token expires on {soon}" in problems


def test_faults_around_gitlab(doctor, gitlab):
    gitlab.create_repository("acme/deploy", FILES)
    Path("config.yaml").write_text("admin_password: hunter2\n")
    Path("config.yaml").chmod(0o644)
    gitlab.fail("error", "info/refs")

    status, problems = doctor(gitlab, GITLAB__WEBHOOK_SECRET="", PUBLIC_URL="http://127.0.0.1:1")

    assert status == 1
    for problem in (
        "chmod 600",
        "allowed_owners",
        "only sweeps run",
        "ls-remote",
        "sees no webhook",
    ):
        assert problem in problems
    gitlab.fail("error")
    assert "check gitlab.url" in doctor(gitlab)[1]
    assert "no repository to serve" in doctor(gitlab, EXCLUDE="*")[1]


def test_too_few_rights_on_real_gitea(doctor, gitea):
    owner = new_owner()
    gitea.create_repository(f"{owner}/deploy", FILES)
    scopes = ["read:user", "read:organization", "read:repository", "read:issue"]

    token = gitea.create_token("writer", scopes)
    status, problems = doctor(gitea, GITEA__TOKEN=token, INCLUDE=f"{owner}/*")

    assert status == 1
    for problem in ("scope write:repository", "scope write:issue", "administrator"):
        assert problem in problems
