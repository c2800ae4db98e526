"""Keeps the developer's own git and k8sfix settings out of every test."""

import os

for name in list(os.environ):
    if name.startswith("K8SFIX_") or name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):
        del os.environ[name]
os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
