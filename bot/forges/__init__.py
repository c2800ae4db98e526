"""The forges, behind one protocol. A client library is imported only when its forge is used."""

from bot.forges.errors import ForgeError
from bot.forges.protocol import Forge
from bot.settings import Settings


def connect(name: str, settings: Settings) -> Forge:
    """The forge of this name. Nothing is sent until it is used."""
    if name == "github" and settings.github:
        from bot.forges.github import GitHub

        return GitHub(settings.github)
    if name == "gitlab" and settings.gitlab:
        from bot.forges.gitlab import GitLab

        return GitLab(settings.gitlab, settings.hook_url(name))
    if name == "gitea" and settings.gitea:
        from bot.forges.gitea import Gitea

        return Gitea(settings.gitea, settings.hook_url(name))
    raise ForgeError(f"{name} is not set up; run `k8sfix setup {name}`")
