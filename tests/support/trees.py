"""Small work trees, and the manifests that tests of the CLI fill them with."""

import subprocess

from tests.support.programs import ROOT

CASES = ROOT / "tests" / "cases"

OLD_ROLE = """\
apiVersion: rbac.authorization.k8s.io/v1beta1
kind: ClusterRole
metadata:
  name: reader
rules: []
"""
NEW_ROLE = OLD_ROLE.replace("v1beta1", "v1")

OLD_CRONJOB = """\
apiVersion: batch/v1beta1
kind: CronJob
metadata:
  name: report
spec:
  schedule: "@daily"
  jobTemplate: {}
"""

NEEDS_REVIEW = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  mode: fast
  mode: slow
"""

NEEDS_A_PERSON = """\
apiVersion: policy/v1beta1
kind: PodSecurityPolicy
metadata:
  name: strict
spec: {}
"""


def as_bytes(files):
    return {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}


def write_tree(root, files):
    for name, content in as_bytes(files).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


def read_tree(root):
    paths = (path for path in sorted(root.rglob("*")) if path.is_file())
    files = {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
    return {name: content for name, content in files.items() if ".git" not in name.split("/")}


def git(root, *arguments, stdin=None):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", "-C", root, *identity, *arguments]
    return subprocess.run(command, input=stdin, check=True, capture_output=True).stdout


def commit_all(root):
    git(root, "init", "--quiet")
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--allow-empty", "--message", "Add files")
    return root
