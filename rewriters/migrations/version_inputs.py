"""The values with which users may choose a template's version, and which a new branch must heed."""

import re

from rewriters.migrations import templates, version_choices
from rewriters.migrations.conditions import is_at_root
from rewriters.migrations.named_templates import Placed
from rewriters.migrations.version_choices import Choice
from rewriters.model.apis import APIS
from rewriters.model.findings import code
from rewriters.repository.file import Form, Object
from rewriters.text.actions import Action, Role, Script
from rewriters.workspace import Workspace
from rewriters.workspace.fixes import NeedsPersonError

_NO_INPUT = re.compile(r'(?:include|template)\s+"[^"]*"\s+[.$](?![\w.])|"[^"]*"')
_REFERENCE = re.compile(r"(?<![\w.$])(?:[$.][\w.]*|lookup\b)")
_NAMES_A_VERSION = re.compile(r"\.Values(?:\.\w+)*\.\w*(?i:api_?version)")


def overrides(
    found: Object, sources: list[Placed], choices: list[Choice], workspace: Workspace
) -> list[str]:
    """Code for the values, unset so far, that take the place of its version. Raises for others."""
    inputs = [(name, placed[1]) for placed in sources for name in _inputs(*placed)]
    if not inputs or _are_all_removed(found):
        return []
    written = (name for name, action in inputs if action.role is Role.OUTPUT)
    paths = sorted(
        {name.removeprefix(".Values") for name in filter(_NAMES_A_VERSION.fullmatch, written)}
    )
    template = found.node.source.template
    assert template
    is_only_an_override = (
        all(any(f".Values{path}.".startswith(f"{name}.") for path in paths) for name, _ in inputs)
        and all(choice.api.removed for choice in choices)
        and not any(templates.default_of(path, found.path, workspace) for path in paths)
        and is_at_root(template.branch_of(found.version_node))
        and not any(action.keyword in ("range", "with") for _, action in sources)
    )
    if not is_only_an_override:
        raise NeedsPersonError("A new branch would override what its values ask for.")
    for path in paths:
        for old in choices:
            if other := file_that_sets(path, old.api.version, workspace):
                raise NeedsPersonError(f"{code(other)} may still set the old version.")
    return [_read_safely(path) for path in paths]


def file_that_sets(path: str, ending: str, workspace: Workspace, but_for: str = "") -> str | None:
    """A values file that gives a key of this name a version that ends so."""
    key = path.rpartition(".")[2]
    entry = re.compile(rf"""\b{key}["']?: *["']?(?:[\w.-]+/)?{re.escape(ending)}\b""")
    files = (file for file in workspace.files.values() if file.form is Form.CHART_VALUES)
    return next((f.path for f in files if f.path != but_for and entry.search(f.text)), None)


def _inputs(script: Script, action: Action) -> list[str]:
    """What it reads besides the cluster, helpers and the variables that it assigns."""
    names = _REFERENCE.findall(_NO_INPUT.sub(" ", action.body))
    own = (name for name in names if "Capabilities" not in name and name not in script.assignments)
    return [re.sub(r"^\$\.", ".", name) for name in own]


def _are_all_removed(found: Object) -> bool:
    """Whether each version is written out and old, so that no value can ask for a newer one."""
    apis = (APIS.get((n.value, found.kind)) for n in version_choices.headers(found, "apiVersion"))
    return all(api and api.removed for api in apis)


def _read_safely(path: str) -> str:
    """`($.Values.a).b` is empty where `a` is absent; `$.Values.a.b` is an error."""
    first, *rest = path.split(".")[1:]
    return "(" * len(rest) + f"$.Values.{first}" + "".join(f").{key}" for key in rest)
