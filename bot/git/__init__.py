"""Fetch, commit and push, through the git program."""

from bot.git.clone import Clone, Commit
from bot.git.errors import GitError, MissingRef, PushRefused, StaleLease, TooLarge
from bot.git.process import Remote
from bot.git.remote import default_branch, list_branches
from bot.git.temporary import temporary_clone

__all__ = [
    "Clone",
    "Commit",
    "GitError",
    "MissingRef",
    "PushRefused",
    "Remote",
    "StaleLease",
    "TooLarge",
    "default_branch",
    "list_branches",
    "temporary_clone",
]
