"""Reads manifests with PyYAML, so that the judge shares no reader with the product."""

import yaml


class _Loader(yaml.CSafeLoader):
    """Like kubectl, it reads dates and `=` as strings."""


for _tag in ("timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.construct_scalar)


def objects_in(text):
    """The objects of a file, with those of each `List` in its place."""
    return [found for document in yaml.load_all(text, _Loader) for found in _objects(document)]


def _objects(document):
    if not isinstance(document, dict) or not {"apiVersion", "kind"} <= document.keys():
        return []
    if str(document["kind"]).endswith("List") and isinstance(document.get("items"), list):
        return [found for item in document["items"] for found in _objects(item)]
    return [document]


def differences(expected, actual, path=""):
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key in sorted(expected.keys() | actual.keys()):
            yield from differences(expected.get(key), actual.get(key), f"{path}.{key}")
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, pair in enumerate(zip(expected, actual, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif expected != actual:
        yield f"{path} was {expected!r:.100} and is {actual!r:.100}"
