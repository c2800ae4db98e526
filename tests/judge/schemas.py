"""What the judge needs for CRDs, whose schemas must differ in order to mean the same."""

PRESERVE = "x-kubernetes-preserve-unknown-fields"
INT_OR_STRING = "x-kubernetes-int-or-string"
EMBEDDED = "x-kubernetes-embedded-resource"

_HEADER_TYPES = {"apiVersion": "string", "kind": "string", "metadata": "object"}
_PRUNING_WORDS = ("type", "nullable", PRESERVE, INT_OR_STRING, EMBEDDED)
_INTEGER, _STRING = {"type": "integer"}, {"type": "string"}
_UNKNOWN = {"deep": {"list": [{"a": 1}], "nothing": None}}
_SCALARS = {"string": "text", "integer": 1, "number": 1.5, "boolean": True}


def schema_of(version):
    return (version.get("schema") or {}).get("openAPIV3Schema") or {}


def _mapped(schema, function):
    """The child schemas, each put through the function."""
    children = {
        key: function(schema[key])
        for key in ("items", "additionalProperties")
        if isinstance(schema.get(key), dict)
    }
    if properties := schema.get("properties"):
        children["properties"] = {name: function(child) for name, child in properties.items()}
    return children


def constraints(schema):
    """A resource's schema without what admits every value that the resource could have."""
    root = _constraints(schema, is_resource=True)
    metadata = root.get("properties", {}).get("metadata", {})
    metadata.pop("description", None)
    for name in metadata.get("properties", {}).values():
        _drop(name, "type", "string")
    return root


def _constraints(schema, *, is_resource=False):
    kept = {**schema, **_mapped(schema, _constraints)}
    _drop(kept, PRESERVE, True)
    _drop(kept, "additionalProperties", True)
    _drop(kept, "items", {})
    if "type" not in kept:
        _drop(kept, "nullable", True)
    for holder in (kept, *kept.get("allOf", [])[:1]):
        if holder.get("anyOf") in ([_INTEGER, _STRING], [_STRING, _INTEGER]):
            holder["anyOf"] = [_INTEGER, _STRING]
            _drop(kept, INT_OR_STRING, True)
    if is_resource or schema.get(EMBEDDED):
        _drop(kept, "type", "object")
        for name, implied in _HEADER_TYPES.items():
            _drop(kept.get("properties", {}).get(name, {}), "type", implied)
    return kept


def _drop(schema, key, value):
    if schema.get(key) == value:
        del schema[key]


def shape(schema):
    """Only what decides pruning, so that a sample need not match patterns or choices."""
    words = {key: schema[key] for key in (*_PRUNING_WORDS, "additionalProperties") if key in schema}
    return {**words, **_mapped(schema, shape)}


def opened(schema):
    """With the flag on every node: if v1 still refuses it, the reason is not a missing type."""
    return {**schema, **_mapped(schema, opened), PRESERVE: True}


def sample(schema):
    """A value with every declared field, and with unknown ones wherever the schema allows any."""
    choices = [*schema.get("anyOf", [])]
    choices += (c for branch in schema.get("allOf", []) for c in branch.get("anyOf", []))
    if schema.get(INT_OR_STRING) or (_INTEGER in choices and not schema.get("type")):
        return 1
    own_type = schema.get("type") or ("array" if "items" in schema else "")
    if own_type in _SCALARS:
        return _SCALARS[own_type]
    if own_type == "array":
        return [sample(schema.get("items") or {})]
    properties, values = schema.get("properties") or {}, schema.get("additionalProperties", True)
    value = {name: sample(child) for name, child in properties.items()}
    if values is not False:
        value["undeclared"] = _UNKNOWN if values is True else sample(values)
    if schema.get(EMBEDDED):
        value |= {"apiVersion": "v1", "kind": "Inner", "metadata": {"name": "inner"}}
    return value
