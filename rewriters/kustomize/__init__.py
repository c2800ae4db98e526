"""The graph of kustomizations and patches, and its rules."""

from rewriters.kustomize.builds import Build, builds

__all__ = ["Build", "builds"]
