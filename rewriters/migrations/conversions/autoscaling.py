"""HorizontalPodAutoscaler metrics, from v2beta1."""

from rewriters.migrations import fields
from rewriters.migrations.change import Change, Conversion, Role, moves
from rewriters.text import Node
from rewriters.text.edits import Rename, replace
from rewriters.workspace.fixes import NeedsPersonError

_BEHAVIOR = "autoscaling.alpha.kubernetes.io/behavior"
_SOURCES = ("resource", "containerResource", "pods", "object", "external")
_METRIC = {"metricName": "name", "selector": "selector", "metricSelector": "selector"}
_TARGET = {
    "targetAverageUtilization": "averageUtilization",
    "targetAverageValue": "averageValue",
    "averageValue": "averageValue",
    "targetValue": "value",
}
_TYPES = {"averageUtilization": "Utilization", "averageValue": "AverageValue", "value": "Value"}
_OLD_STATUS = ("currentAverageUtilization", "currentAverageValue", "currentValue")
_PHRASE = "restructure the metrics"


def _metric_source(source: Node, change: Change) -> None:
    described = fields.mapping(source, "target")
    describes_object = described is not None and described.get("kind") is not None
    if described and describes_object:
        change.do(_PHRASE, [Rename(described, "describedObject")])
    if metric := moves(source, _METRIC):
        change.gather(_PHRASE, source, "metric", metric)
    change.drop_blanks(source, _TARGET)
    targets = {old: new for old, new in _TARGET.items() if fields.scalar(source, old)}
    if not (values := moves(source, targets)):
        return
    if len(values) > 1 and source.key != "object":
        raise NeedsPersonError("A metric has two targets, which no version accepts. Keep one.")
    target = {"type": next(name for key, name in _TYPES.items() if key in values), **values}
    if describes_object:
        first = min(filter(None, map(source.get, targets)), key=lambda node: node.start)
        change.do(_PHRASE, replace(first, "target", target))
    else:
        change.gather(_PHRASE, source, "target", target)


def _autoscaler(node: Node, change: Change) -> None:
    # An exported object has these in the old shape. The server never takes them from a manifest.
    status = node.get("status")
    if status and any(found.key in _OLD_STATUS for found in status.walk()):
        change.drop(status, "currentMetrics")
    if change.role is not Role.HALF_MIGRATED and node.at("metadata", "annotations", _BEHAVIOR):
        raise NeedsPersonError(
            f"v2 ignores the annotation `{_BEHAVIOR}`, which v2beta1 obeyed. Write it as "
            "`spec.behavior`, with keys that start in lower case, in the same edit as the version."
        )


def _spec(spec: Node, change: Change) -> None:
    if change.role is not Role.OBJECT:  # nothing says which version they are written for
        return
    for metrics in (child for child in spec.children if fields.item_writers(child)):
        from rewriters.migrations import chart_metrics  # a plain manifest need not load it

        edits = chart_metrics.convert_as_they_render(metrics, change.workspace)
        change.do("convert the metrics that values or helpers add, as they render", edits)


CONVERSIONS = {
    "autoscaler": Conversion(
        "Each metric's name and selector move under `metric`, and its value under `target`.",
        parts={
            "": _autoscaler,
            "spec": _spec,
            **{f"spec/metrics/*/{name}": _metric_source for name in _SOURCES},
        },
        paths={
            "spec/metrics/*/object/target": "describedObject",
            **{
                f"spec/metrics/*/{source}/{old}": f"{parent}/{new}"
                for source in _SOURCES
                for parent, renames in (("metric", _METRIC), ("target", _TARGET))
                for old, new in renames.items()
            },
        },
    )
}
