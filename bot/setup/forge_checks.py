"""Checks of a forge's credentials, and of what they allow. None changes anything."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime

from bot import git
from bot.forges import connect
from bot.forges.errors import Denied, ForgeError, NotFound, RateLimited, Unavailable
from bot.forges.gitea import Gitea
from bot.forges.github import GitHub
from bot.forges.gitlab import GitLab
from bot.forges.model import Repository
from bot.forges.protocol import Forge
from bot.settings import Settings
from bot.setup.diagnosis import Diagnosis, failed, ok, warning
from bot.setup.github_app import EVENTS, PERMISSIONS

_EXPIRY_WARNING_DAYS = 30


def check_forge(name: str, settings: Settings) -> Iterator[Diagnosis]:
    forge = connect(name, settings)
    try:
        yield from check_credentials(forge)
        yield from _check_a_repository(forge, settings)
    except ForgeError as error:
        yield failed(str(error), remedy_for(error, forge))


def check_credentials(forge: Forge) -> Iterator[Diagnosis]:
    yield ok(f"signed in as {forge.account().login}")
    if isinstance(forge, GitHub):
        yield from _check_app(forge) if forge.is_app else _check_github_token(forge)
    elif isinstance(forge, GitLab):
        yield from _check_gitlab_token(forge)


def check_owners(forge: Forge, owners: Sequence[str]) -> Iterator[Diagnosis]:
    for owner in owners:
        try:
            next(forge.repositories([owner]), None)
        except NotFound:
            yield failed(f"{owner} was not found", "check the name, and that the bot is a member")


def remedy_for(error: ForgeError, forge: Forge) -> str:
    is_app = isinstance(forge, GitHub) and forge.is_app
    url = f"{forge.name}.{'api_url' if isinstance(forge, GitHub) else 'url'}"
    if isinstance(error, RateLimited):
        return f"wait until {error.retry_at:%H:%M} UTC, when the rate limit ends"
    if isinstance(error, Unavailable):
        return f"check {url}, and that this machine reaches it"
    if isinstance(error, Denied) and is_app:
        return "check github.app_id, github.private_key and this machine's clock"
    if isinstance(error, Denied):
        return f"set {forge.name}.token to a token that is valid and has the documented scopes"
    return f"check {url}, and {forge.name}.ca_bundle for a private CA"


def _check_app(forge: GitHub) -> Iterator[Diagnosis]:
    app = forge.api.get("/app")
    if missing := _missing_permissions(app):
        yield failed(f"the App may not write {missing}", "grant that in the App's settings")
    if events := ", ".join(event for event in EVENTS if event not in app.get("events", EVENTS)):
        yield warning(f"the App does not receive {events}", "subscribe in the App's settings")
    installations = list(forge.api.items("/app/installations"))
    if not installations:
        page = f"{app.get('html_url')}/installations/new"
        yield failed("the App is not installed anywhere", f"install it at {page}")
    for installation in installations:
        owner = (installation.get("account") or {}).get("login")
        if installation.get("suspended_at"):
            yield warning(f"the App is suspended for {owner}", "unsuspend it in their settings")
        elif not missing and (lacking := _missing_permissions(installation)):
            yield failed(
                f"{owner} does not let the App write {lacking}", "accept its request there"
            )
        else:
            yield ok(f"installed for {owner}")


def _missing_permissions(holder: dict[str, dict[str, str]]) -> str:
    granted = holder.get("permissions", PERMISSIONS)
    needed = (name for name, level in PERMISSIONS.items() if level == "write")
    return ", ".join(name for name in needed if granted.get(name) != "write")


def _check_github_token(forge: GitHub) -> Iterator[Diagnosis]:
    headers = forge.api.request("GET", "/user", {}).headers
    # A fine-grained token has no scopes.
    if "repo" not in headers.get("x-oauth-scopes", "repo").split(", "):
        yield failed("the token lacks the scope repo", "set github.token to one that has it")
    yield _check_expiry(headers.get("github-authentication-token-expiration"), "github")


def _check_gitlab_token(forge: GitLab) -> Iterator[Diagnosis]:
    try:
        token = forge.api.get("/personal_access_tokens/self")
    except NotFound:
        yield warning("GitLab does not show the token's scopes or expiry", "look them up there")
        return
    if "api" not in token["scopes"]:
        yield failed("the token lacks the scope api", "set gitlab.token to one that has it")
    yield _check_expiry(token.get("expires_at"), "gitlab")


def _check_expiry(expiry: str | None, forge: str) -> Diagnosis:
    if not expiry:
        return ok("the token does not expire")
    day = date.fromisoformat(expiry[:10])
    if (day - datetime.now(UTC).date()).days > _EXPIRY_WARNING_DAYS:
        return ok(f"the token expires on {day}")
    return warning(f"the token expires on {day}", f"make a new one, and set {forge}.token")


def _check_a_repository(forge: Forge, settings: Settings) -> Iterator[Diagnosis]:
    repo = next(served_repositories(forge, settings), None)
    if repo is None:
        remedy = "give the bot write access to one, and check allowed_owners, include and exclude"
        yield failed("there is no repository to serve", remedy)
        return
    try:
        git.list_branches(forge.remote(repo), repo.default_branch, timeout=60)
        yield ok(f"git can read {repo.name}")
    except git.GitError as error:
        yield failed(str(error), f"check {forge.name}.url, and ca_bundle for a private CA")
    if isinstance(forge, Gitea):
        yield from _check_gitea_rights(forge, repo)
    if isinstance(forge, Gitea | GitLab) and forge.hooks.url:
        yield _check_hook(forge, repo)


def served_repositories(forge: Forge, settings: Settings) -> Iterator[Repository]:
    # With several forges, an allowed owner need not exist on this one.
    for owners in [[owner] for owner in settings.allowed_owners] or [[]]:
        with suppress(NotFound):
            for repo in forge.repositories(owners):
                if settings.serves(repo.name) and not repo.skip_reason:
                    yield repo


def _check_gitea_rights(forge: Gitea, repo: Repository) -> Iterator[Diagnosis]:
    # Gitea does not tell a token's scopes, but checks them before it looks for number 0.
    for kind, scope in (("pulls", "write:repository"), ("issues", "write:issue")):
        try:
            forge.api.write("PATCH", f"/repos/{repo.name}/{kind}/0", {})
        except Denied:
            yield failed(f"the token lacks the scope {scope}", "set gitea.token to one that has it")
        except NotFound:
            continue
    if not forge.api.get(f"/repos/{repo.name}")["permissions"]["admin"]:
        text = (
            f"commands in {repo.name} are refused: only an administrator can look up who may write"
        )
        yield warning(text, "make the bot an administrator of the repository")


def _check_hook(forge: Gitea | GitLab, repo: Repository) -> Diagnosis:
    hooks, parts = forge.hooks, repo.name.split("/")
    owners = ("/".join(parts[:depth]) for depth in range(1, len(parts)))
    for path in (*map(hooks.owner_path, owners), hooks.repository_path(repo)):
        with suppress(Denied, NotFound):
            if hooks.find(path):
                return ok(f"{repo.name} sends webhooks to {hooks.url}")
    text = f"the bot sees no webhook from {repo.name} to {hooks.url}"
    return warning(text, f"run `k8sfix setup {forge.name}`")
