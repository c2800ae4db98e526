"""What only GitLab has: subgroups, and hooks that a sweep adds."""

import pytest

from bot.forges import connect
from tests.forges.steps import BRANCH, FILES, propose

PUBLIC_URL = "http://127.0.0.1:1"


def test_subgroups_are_listed_and_served(gitlab):
    for name, flags in {
        "a/b/c/deep": {},
        "a/fork": {"fork": True},
        "a/m": {"mirror": True},
    }.items():
        gitlab.create_repository(name, FILES, **flags)
    gitlab.create_repository("a/new")

    listed = {repo.name: repo.skip_reason for repo in gitlab.forge.repositories(["a"])}
    [deep] = gitlab.forge.repositories(["a/b"])

    assert listed == {"a/b/c/deep": "", "a/fork": "fork", "a/m": "mirror", "a/new": "empty"}
    assert deep == gitlab.forge.repository("a/b/c/deep")
    assert propose(gitlab.forge, deep).branch == BRANCH


@pytest.mark.parametrize(("allowed", "access", "added"), [(1, 40, 1), (0, 40, 0), (1, 30, 0)])
def test_a_project_hook_is_added_once_if_allowed(gitlab, allowed, access, added):
    hosted = gitlab.create_repository("acme/deploy", FILES)
    gitlab.bot_access = access
    settings = gitlab.settings(public_url=PUBLIC_URL, gitlab={"add_hooks": allowed})

    answers = [connect("gitlab", settings).ensure_hook(hosted.handle()) for _ in range(2)]

    assert answers == [added, False]
    hook = (f"{PUBLIC_URL}/webhooks/gitlab", gitlab.config["webhook_secret"], True)
    assert [(h["url"], h["token"], h["note_events"]) for h in hosted.hooks] == [hook] * added
