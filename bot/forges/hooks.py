"""Registers k8sfix's webhook on forges that have no App to do it."""

import logging
from abc import ABC, abstractmethod

from bot.forges.api import Api, Json
from bot.forges.errors import Denied, NotFound
from bot.forges.model import Repository
from bot.settings import ForgeSettings

log = logging.getLogger(__name__)


class HookKeeper(ABC):
    def __init__(self, api: Api, settings: ForgeSettings, url: str | None) -> None:
        self.url = url
        self._api = api
        self._settings = settings
        self._seen: set[int] = set()  # repositories; a later sweep need not ask again

    @abstractmethod
    def owner_path(self, owner: str) -> str: ...

    @abstractmethod
    def repository_path(self, repo: Repository) -> str: ...

    @abstractmethod
    def _url_of(self, hook: Json) -> str: ...

    @abstractmethod
    def _definition(self) -> Json: ...

    def find(self, path: str) -> list[Json]:
        """The hooks at this API path that lead to k8sfix."""
        return [hook for hook in self._api.items(path) if self._url_of(hook) == self.url]

    def replace(self, path: str) -> None:
        """Leave exactly one hook. No forge shows a hook's secret, so an old one cannot be kept."""
        old = self.find(path)
        self._api.write("POST", path, self._definition())
        for hook in old:
            self._api.write("DELETE", f"{path}/{hook['id']}")

    def ensure(self, repo: Repository) -> bool:
        """Add the repository's hook if it has none, and say whether that was so."""
        if repo.id in self._seen:
            return False
        path = self.repository_path(repo)
        try:
            if missing := not self.find(path):
                self._api.write("POST", path, self._definition())
        except (Denied, NotFound) as error:
            log.warning("the bot may not add a webhook to %s: %s", repo.name, error)
            return False
        self._seen.add(repo.id)
        return missing

    def _secret(self) -> str:
        secret = self._settings.webhook_secret
        return secret.get_secret_value() if secret else ""
