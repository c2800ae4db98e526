"""YAML nodes with spans, and edits that splice the original text."""

from rewriters.text.nodes import Node, Source
from rewriters.text.reader import YamlError, parse

__all__ = ["Node", "Source", "YamlError", "parse"]
