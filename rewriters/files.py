"""Which files the rewriters read, judged by name alone."""

import posixpath

KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")
TEMPLATE_SUFFIXES = (".tpl", ".j2", ".jinja", ".jinja2", ".gotmpl", ".tmpl")

_CI_FOLDERS = (".github", ".gitea", ".forgejo", ".gitlab", ".circleci", ".buildkite", ".woodpecker")
_CI_FILES = (".gitlab-ci.", ".drone.", ".travis.", ".woodpecker.", "azure-pipelines.")


def is_wanted(path: str) -> bool:
    """Whether a loader should hand this file (a POSIX path from the root) to the engine."""
    name = posixpath.basename(path)
    readable = (
        name.lower().endswith(MANIFEST_SUFFIXES + TEMPLATE_SUFFIXES) or name in KUSTOMIZATION_NAMES
    )
    return readable and not is_ci_file(path)


def is_ci_file(path: str) -> bool:
    *folders, name = path.split("/")
    if name.startswith(_CI_FILES) or name.endswith(".gitlab-ci.yml"):
        return True
    return any(folder in _CI_FOLDERS for folder in folders)
