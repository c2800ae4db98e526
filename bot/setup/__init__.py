"""Connecting a forge, and checking an installation."""
