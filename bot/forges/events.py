"""What a webhook can tell the bot. Building an event checks the types of its fields."""

from pydantic.dataclasses import dataclass

from bot.forges.model import Thread, User, is_repository_name


@dataclass(frozen=True, kw_only=True)
class Event:
    repository_id: int
    repository: str  # "owner/name"

    def __post_init__(self) -> None:
        if not is_repository_name(self.repository):
            raise ValueError("not a repository's name")


@dataclass(frozen=True, kw_only=True)
class RepositoryChanged(Event):
    """Its default branch moved."""


@dataclass(frozen=True, kw_only=True)
class RepositoryAdded(RepositoryChanged):
    """The bot was given access to it, perhaps along with hundreds of others."""


@dataclass(frozen=True, kw_only=True)
class PullRequestChanged(Event):
    """A pull request, perhaps the bot's own, was opened, reopened, pushed to or closed."""

    number: int
    branch: str
    head: str
    closed: bool  # merged or not
    sender: User


@dataclass(frozen=True, kw_only=True)
class Commented(Event):
    """A new comment, perhaps the bot's own, on an issue or a pull request."""

    thread: Thread
    comment_id: int
    body: str
    sender: User
