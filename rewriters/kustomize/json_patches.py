"""`patchesJson6902` becomes the end of `patches`, where it runs before the layer's transformers."""

from collections.abc import Iterator, Sequence
from functools import partial

from rewriters.findings import Status, code
from rewriters.fixes import Fix, NeedsPersonError
from rewriters.kustomize.layers import Layer, Patch, pointer_steps
from rewriters.kustomize.lists import join_lists
from rewriters.kustomize.overlap import first_overlap
from rewriters.kustomize.selectors import Selector, is_literal, objects_reaching
from rewriters.repository.file import Object
from rewriters.repository.workspace import Workspace
from rewriters.text import Node
from rewriters.text.edits import Edit, Remove, Set

_OLD = "patchesJson6902"
_IDENTITY = (["apiVersion"], ["kind"], ["metadata", "name"], ["metadata", "namespace"])
_LABEL_KEYS = frozenset(["labels", "matchLabels", "selector"])
# The last steps of paths below which a transformer makes label and annotation maps.
_ABOVE_METADATA = frozenset(["spec", "template", "jobTemplate", "metadata", "volumeClaimTemplates"])
_CLUSTER_WIDE = ("Cluster", "Namespace", "CustomResourceDefinition", "WebhookConfiguration")
_CLUSTER_KINDS = (
    "APIService",
    "PersistentVolume",
    "PodSecurityPolicy",
    "PriorityClass",
    "StorageClass",
)


def check(workspace: Workspace) -> Iterator[Fix]:
    for layer in workspace.graph.layers:
        if layer.node and layer.is_kustomization and (old := layer.node.get(_OLD)):
            finding = partial(
                workspace.finding, old, "patches-json6902", message=f"`{_OLD}` is deprecated."
            )
            try:
                edits = list(_edits(workspace, layer))
            except NeedsPersonError as obstacle:
                advice = f"It is kept, as converting may change the build. {obstacle.reason}"
                yield Fix.of(old, finding(Status.MANUAL, advice=advice))
            else:
                advice = "Move its entries to the end of `patches`."
                yield Fix.of(old, finding(Status.SAFE, advice=advice), edits)


def _edits(workspace: Workspace, layer: Layer) -> Iterator[Edit]:
    assert layer.node
    if any(entry.is_scalar for entry in layer.items("patches")):
        raise NeedsPersonError("`patches` still lists bare file names.")
    # Flux writes its own fields into the kustomization that it points at.
    flux = [p for p in workspace.graph.parents_of(layer) if p.is_flux and p.folder == layer.folder]
    patches = layer.patches_in(_OLD)
    for parent in flux:
        if path := first_overlap(patches, parent.patches_in("patches")):
            raise NeedsPersonError(
                f"The Flux Kustomization in {code(parent.file.path)} also sets {code(path)}, and "
                "would now win."
            )
    for patch in patches:
        yield from keep_json_meaning(patch, [layer, *flux], workspace)
    yield from join_lists(layer.node, "patches", back=_OLD)


def keep_json_meaning(patch: Patch, layers: Sequence[Layer], workspace: Workspace) -> list[Edit]:
    """Edits that let the patch do the same before the transformers of `layers` as it did after."""
    if not (patch.target and patch.documents and len(patch.documents) == 1 and patch.operations):
        raise NeedsPersonError("An entry lacks a target, or its operations cannot be read.")
    selector = Selector(patch.layer, patch.target)
    objects = objects_reaching(patch.layer, workspace.graph)
    targets = selector.named(objects, workspace.graph)
    namespaces = {layer.text("namespace") or layer.text("targetNamespace") for layer in layers} - {
        ""
    }
    labels = {key for layer in layers for key in layer.labels}
    annotations = {key for layer in layers for key in layer.keys_of("commonAnnotations")}
    for operation in patch.operations:
        for key in filter(operation.get, ("path", "from")):
            pointer = operation.text_at(key)
            steps = pointer_steps(pointer)
            if any(steps == identity[: len(steps)] for identity in _IDENTITY):
                raise NeedsPersonError(
                    f"An operation changes {code(pointer)}, the object's identity."
                )
            clashes = (
                (namespaces and _reaches_namespace(operation, steps, selector.kind), "`namespace`"),
                (_reaches(operation, steps, _LABEL_KEYS, labels, targets), "the common labels"),
                (
                    _reaches(operation, steps, frozenset(["annotations"]), annotations, targets),
                    "`commonAnnotations`",
                ),
            )
            for _, transformer in filter(lambda clash: clash[0], clashes):
                raise NeedsPersonError(
                    f"An operation on {code(pointer)} relies on running after {transformer}."
                )
    by_metadata = patch.target.get("labelSelector") or patch.target.get("annotationSelector")
    if by_metadata and (labels or annotations):
        raise NeedsPersonError("A target selects by labels or annotations that this layer adds.")
    return [
        *_earlier_name(selector, layers, objects),
        *_earlier_namespace(selector, namespaces, targets),
    ]


def _keys_in(operation: Node) -> set[str]:
    value = operation.get("value")
    return {node.key for node in value.walk() if node is not value} if value else set()


def _reaches_namespace(operation: Node, steps: list[str], kind: str) -> bool:
    """The transformer also writes into the subjects of bindings and into service references."""
    holders = {"subjects", "service", "clientConfig", "webhookClientConfig"}
    if not kind.endswith(("Binding", "APIService", "Configuration", "Definition")) and is_literal(
        kind
    ):
        return False
    return not holders.isdisjoint({*steps, *_keys_in(operation)})


def _reaches(
    operation: Node, steps: list[str], maps: frozenset[str], added: set[str], targets: list[Object]
) -> bool:
    """Whether the operation meets the keys `added` to maps with these names."""
    if not added:
        return False
    if len(steps) > 1 and steps[-2] in maps and steps[-1] not in maps:
        needs_map = operation.text_at("op") in ("add", "copy", "move")
        has_map = targets and all(found.node.at(*steps[:-1]) for found in targets)
        return steps[-1] in added or (needs_map and not has_map)
    is_above = _ABOVE_METADATA.issuperset(step for step in steps if step != "*")
    return is_above or not maps.isdisjoint({*steps, *_keys_in(operation)})


def _earlier_name(selector: Selector, layers: Sequence[Layer], objects: list[Object]) -> list[Edit]:
    name, node = selector.name, selector.node.get("name")
    affixes = {(a.text("namePrefix"), a.text("nameSuffix")) for a in layers if a.has_affix}
    fitting = [(p, s) for p, s in affixes if name.startswith(p) and name.endswith(s)]
    if node is None or not affixes or name == ".*" or (is_literal(name) and not fitting):
        return []
    names = {found.name for found in objects if selector.kind in ("", found.kind)}
    if len(affixes) == 1 and is_literal(name):
        earlier = name.removeprefix(fitting[0][0]).removesuffix(fitting[0][1])
        if (name in names) != (earlier in names):
            return [] if name in names else [Set(node, earlier)]
    raise NeedsPersonError(
        f"The target {code(name)} may rely on this layer's prefix or suffix, which it would no "
        "longer see."
    )


def _earlier_namespace(
    selector: Selector, namespaces: set[str], targets: list[Object]
) -> list[Edit]:
    node = selector.node.get("namespace")
    if node is None or not namespaces or (is_literal(node.value) and node.value not in namespaces):
        return []
    if targets and all(t.node.text_at("metadata", "namespace") == node.value for t in targets):
        return []
    kind = selector.kind
    may_be_cluster_wide = kind in _CLUSTER_KINDS or any(word in kind for word in _CLUSTER_WIDE)
    if namespaces != {node.value} or not is_literal(kind) or may_be_cluster_wide:
        raise NeedsPersonError("A target names the namespace that this layer sets later.")
    # Every object ends up in that namespace, so it narrowed nothing.
    return [Remove(node)]
