"""The operator's settings: `config.yaml`, with the environment on top."""

from bot.settings.load import SettingsError, config_path, load_settings
from bot.settings.model import (
    FORGES,
    ForgeSettings,
    GiteaSettings,
    GitHubSettings,
    GitLabSettings,
    LimitSettings,
    Settings,
)

__all__ = [
    "FORGES",
    "ForgeSettings",
    "GitHubSettings",
    "GitLabSettings",
    "GiteaSettings",
    "LimitSettings",
    "Settings",
    "SettingsError",
    "config_path",
    "load_settings",
]
