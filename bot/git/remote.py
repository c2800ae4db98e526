"""Asks a remote about its branches, without fetching anything."""

from fnmatch import fnmatchcase

from bot.git.process import Git, Remote

_BRANCHES = "refs/heads/"


def list_branches(remote: Remote, *patterns: str, timeout: float = 300) -> dict[str, str]:
    """The heads of the branches that match a pattern, such as "main" or "k8sfix/*"."""
    refs = [_BRANCHES + pattern for pattern in patterns]
    lines = Git(remote, None, timeout).text("ls-remote", "--heads", "--", remote.url, *refs)
    pairs = (line.split("\t") for line in lines.split("\n") if line)
    # Git also matches a pattern against the tail of a name.
    exact = (pair for pair in pairs if not refs or any(fnmatchcase(pair[1], ref) for ref in refs))
    return {ref.removeprefix(_BRANCHES): commit for commit, ref in exact}


def default_branch(remote: Remote, timeout: float = 300) -> str | None:
    """The branch that HEAD names, unless it has no commit yet."""
    lines = Git(remote, None, timeout).text("ls-remote", "--symref", "--", remote.url, "HEAD")
    for line in lines.split("\n"):
        if line.startswith(f"ref: {_BRANCHES}") and line.endswith("\tHEAD"):
            return line.removeprefix(f"ref: {_BRANCHES}").removesuffix("\tHEAD")
    return None
