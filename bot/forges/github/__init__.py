"""GitHub and GitHub Enterprise Server, as an App or with a token."""

from bot.forges.github.adapter import GitHub

__all__ = ["GitHub"]
