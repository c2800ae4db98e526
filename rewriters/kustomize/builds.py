"""What `kustomize build` would read in each folder, for those who want to run it."""

from collections.abc import Mapping
from dataclasses import dataclass

from rewriters.kustomize.graph import Graph
from rewriters.repository.file import File, Form


@dataclass(frozen=True)
class Build:
    files: frozenset[str]  # every path that it reads, whether or not the engine was given it
    hermetic: bool  # it needs no network, chart, plugin or file outside the repository
    is_component: bool


def builds(files: Mapping[str, bytes]) -> dict[str, Build]:
    """By folder, the root being ""."""
    graph = Graph({path: File(path, data, Form.PLAIN) for path, data in files.items()})
    return {
        folder: Build(
            files=frozenset(path for part in graph.below(layer) for path in part.reads),
            hermetic=all(part.hermetic for part in graph.below(layer)),
            is_component=layer.is_component,
        )
        for folder, layer in graph.by_folder.items()
    }
