"""How kustomizations, components, Flux Kustomizations and files refer to each other."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from rewriters.files import KUSTOMIZATION_NAMES
from rewriters.kustomize.layers import RESOURCE_FIELDS, Layer, Patch, is_inline
from rewriters.repository.charts import folders_above
from rewriters.repository.file import File, Form
from rewriters.text import Node

FLUX_KUSTOMIZATION_GROUP = "kustomize.toolkit.fluxcd.io"

_PLUGIN_FIELDS = ("generators", "transformers", "validators")
_CHART_FIELDS = ("helmCharts", "helmChartInflationGenerator")


class Graph:
    def __init__(self, files: Mapping[str, File]) -> None:
        self.files = files
        self.by_folder: dict[str, Layer] = {}
        self.by_node: dict[Node, Layer] = {}
        self.layers = [layer for file in files.values() for layer in self._layers_in(file)]
        for layer in self.layers:
            if layer.is_kustomization:
                self.by_folder.setdefault(layer.folder, layer)
            if layer.node:
                self.by_node[layer.node] = layer
        self._parents: dict[Layer, list[Layer]] = defaultdict(list)
        self._holders: dict[str, list[Layer]] = defaultdict(list)
        self._patches: dict[str, list[Patch]] = defaultdict(list)
        self._below: dict[Layer, list[Layer]] = {}
        self._above: dict[str, list[Layer]] = {}
        self._affixing: dict[Layer, set[Layer]] = {}
        self.generator_inputs: set[str] = set()
        for layer in self.layers:
            self._link(layer)
        # Flux takes all that lies in a folder without a kustomization, and so goes last.
        for layer in self.layers:
            if layer.is_flux:
                self._link_flux(layer)
            for base in layer.bases:
                self._parents[base].append(layer)
            for path in layer.resources:
                self._holders[path].append(layer)

    def is_resource(self, path: str) -> bool:
        return path in self._holders

    def is_listed(self, path: str) -> bool:
        """Whether a kustomization names the file as a resource."""
        return any(layer.is_kustomization for layer in self._holders.get(path, ()))

    def patches_in(self, path: str) -> list[Patch]:
        return self._patches.get(path, [])

    def parents_of(self, layer: Layer) -> list[Layer]:
        return self._parents.get(layer, [])

    def users_of(self, layer: Layer) -> list[Layer]:
        """The layer and all that build on it."""
        return _closure([layer], self.parents_of)

    def below(self, layer: Layer) -> list[Layer]:
        """The layer and all that it builds on."""
        if layer not in self._below:
            self._below[layer] = _closure([layer], lambda other: other.bases)
        return self._below[layer]

    def above(self, path: str) -> list[Layer]:
        """Every layer that transforms the objects of this file."""
        if path not in self._above:
            holders = _closure(self._holders.get(path, []), self.parents_of)
            self._above[path] = _closure(holders, lambda layer: layer.components)
        return self._above[path]

    def inputs_of(self, layer: Layer) -> list[Layer]:
        """The layers whose objects this one transforms. A component sees its users' objects."""
        users = _closure(
            [layer], lambda other: self.parents_of(other) if other.is_component else []
        )
        return _closure(users, lambda other: other.bases)

    def affixing_inputs(self, layer: Layer) -> set[Layer]:
        """Those of its inputs that add to names."""
        if layer not in self._affixing:
            self._affixing[layer] = {other for other in self.inputs_of(layer) if other.has_affix}
        return self._affixing[layer]

    def sees_everything(self, layer: Layer) -> bool:
        """Whether no object reaches the layer from a remote base, a chart or a missing file."""
        return all(other.is_complete for other in self.inputs_of(layer))

    def _layers_in(self, file: File) -> Iterator[Layer]:
        if file.form is Form.CHART_TEMPLATE:
            return
        is_flux = FLUX_KUSTOMIZATION_GROUP.encode() in file.data or b"postRenderers" in file.data
        objects = file.objects if is_flux else []
        if file.is_kustomization and not any(".fluxcd.io/" in o.api_version for o in objects):
            root = next((node for node in file.documents if node.is_mapping), None)
            is_plain = root and not root.source.template
            yield Layer(file, root if is_plain else None, self.files)
            return
        for found in objects if file.form is Form.PLAIN else ():
            spec = found.node.get("spec")
            if spec and found.api_version.startswith(FLUX_KUSTOMIZATION_GROUP):
                yield Layer(file, spec, self.files)
            elif spec and found.kind == "HelmRelease":
                renderers = (entry.get("kustomize") for entry in spec.items_at("postRenderers"))
                yield from (Layer(file, node, self.files) for node in renderers if node)

    def _link(self, layer: Layer) -> None:
        if layer.is_kustomization:
            self._link_resources(layer)
            self._link_settings(layer)
            self._link_generators(layer)
        else:
            layer.is_complete = False
        for patch in layer.patches:
            if patch.path is not None:
                self._patches[patch.path].append(patch)
        layer.replacements  # noqa: B018 (finds the files that they are kept in)

    def _link_resources(self, layer: Layer) -> None:
        for entry in (entry for field in RESOURCE_FIELDS for entry in layer.items(field)):
            path = layer.locate(entry.value)
            if path is not None and path in self.by_folder:
                layer.reads.discard(path)
                layer.bases.append(self.by_folder[path])
            elif path and path in self.files:
                layer.resources.append(path)
            else:
                layer.is_complete = False
        if any(map(layer.items, _CHART_FIELDS)):
            layer.is_complete = layer.hermetic = False

    def _link_settings(self, layer: Layer) -> None:
        for field in ("configurations", "crds", *_PLUGIN_FIELDS):
            for entry in layer.items(field):
                documents = self._settings(layer, entry)
                layer.settings += documents
                is_known = documents and all(map(_is_builtin, documents))
                if field in _PLUGIN_FIELDS and not is_known:
                    layer.hermetic = False
                    layer.is_complete &= field != "generators"
        if layer.node and (schema := layer.node.text_at("openapi", "path")):
            layer.locate(schema)

    def _settings(self, layer: Layer, entry: Node) -> list[Node]:
        if is_inline(entry):
            return getattr(layer.file.embedded(entry), "documents", [])
        path = layer.locate(entry.value)
        return self.files[path].documents if path and path in self.files else []

    def _link_generators(self, layer: Layer) -> None:
        generators = [*layer.items("configMapGenerator"), *layer.items("secretGenerator")]
        for generator in generators + layer.settings:
            entries = [*generator.items_at("files"), *generator.items_at("envs")]
            for reference in [*(entry.value for entry in entries), generator.text_at("env")]:
                if reference and (path := layer.locate(reference.split("=", 1)[-1])):
                    self.generator_inputs.add(path)

    def _link_flux(self, layer: Layer) -> None:
        folder = posixpath.normpath(layer.text("path").lstrip("/") or ".")
        layer.folder = folder = "" if folder == "." else folder
        # A patch of a Flux Kustomization may leave the path out, and does not mean the root.
        if not layer.text("path") and self.patches_in(layer.file.path):
            return
        if folder in self.by_folder:
            layer.bases.append(self.by_folder[folder])
        else:
            for path in self._files_below.get(folder, ()):
                self._link_found_by_flux(layer, path)
        layer.is_complete = bool(layer.bases or layer.resources)
        for entry in layer.items("components"):
            if component := self.by_folder.get(posixpath.normpath(f"./{folder}/{entry.value}")):
                layer.bases.append(component)

    def _link_found_by_flux(self, layer: Layer, path: str) -> None:
        between = [f for f in folders_above(path) if len(f) > len(layer.folder)]
        outermost = next((f for f in reversed(between) if f in self.by_folder), None)
        if outermost is not None:
            if self.by_folder[outermost].file.path == path:
                layer.bases.append(self.by_folder[outermost])
        elif self.files[path].looks_like_kubernetes and not self.patches_in(path):
            layer.resources.append(path)
            layer.reads.add(path)

    @cached_property
    def _files_below(self) -> dict[str, list[str]]:
        below = defaultdict(list)
        for path, file in self.files.items():
            if file.form is Form.PLAIN and path.endswith((".yaml", ".yml", *KUSTOMIZATION_NAMES)):
                for folder in folders_above(path):
                    below[folder].append(path)
        return below


def _is_builtin(plugin: Node) -> bool:
    return plugin.text_at("apiVersion") == "builtin" and "Helm" not in plugin.text_at("kind")


def _closure(start: list[Layer], neighbours: Callable[[Layer], list[Layer]]) -> list[Layer]:
    found, seen = list(dict.fromkeys(start)), set(start)
    for layer in found:
        for other in neighbours(layer):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found
