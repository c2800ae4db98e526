"""Changes as a patch that `git apply` takes."""

import difflib
import io
import os
from collections.abc import Iterator, Mapping

_CONTEXT = 3


def unified_diff(before: Mapping[str, bytes], changed: Mapping[str, bytes]) -> bytes:
    return b"".join(
        line for path in sorted(changed) for line in _file_diff(path, before[path], changed[path])
    )


def line_after(before: bytes, after: bytes) -> dict[int, int]:
    """Where each line of a file went. A changed line is matched with its replacement."""
    moved = {}
    for _, start, end, new_start, new_end in _matcher(_lines(before), _lines(after)).get_opcodes():
        for offset in range(end - start):
            moved[start + offset + 1] = max(1, min(new_start + offset + 1, new_end))
    return moved


def _lines(content: bytes) -> list[bytes]:
    return io.BytesIO(content).readlines()  # as in git, only a line feed ends a line


def _matcher(old: list[bytes], new: list[bytes]) -> "difflib.SequenceMatcher[bytes]":
    return difflib.SequenceMatcher(None, old, new)


def _file_diff(path: str, before: bytes, after: bytes) -> Iterator[bytes]:
    old, new = _lines(before), _lines(after)
    old_name, new_name = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    end = b"\t" if " " in path else b""  # as git marks the end of a name with a space
    yield b"diff --git %b %b\n" % (old_name, new_name)
    yield b"--- %b%b\n+++ %b%b\n" % (old_name, end, new_name, end)
    for hunk in _matcher(old, new).get_grouped_opcodes(_CONTEXT):
        first, last = hunk[0], hunk[-1]
        yield b"@@ -%b +%b @@\n" % (_range(first[1], last[2]), _range(first[3], last[4]))
        for kind, start, stop, new_start, new_stop in hunk:
            if kind == "equal":
                yield from _marked(b" ", old[start:stop])
            else:
                yield from _marked(b"-", old[start:stop])
                yield from _marked(b"+", new[new_start:new_stop])


def _range(start: int, stop: int) -> bytes:
    return b"%d,%d" % (start + 1 if stop > start else start, stop - start)


def _marked(mark: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield mark + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")


def _quoted(name: str) -> bytes:
    raw = os.fsencode(name)
    if name.isprintable() and not any(c in name for c in '"\\'):
        return raw
    plain = range(0x20, 0x7F)
    return b'"%b"' % b"".join(
        bytes([byte]) if byte in plain and byte not in b'"\\' else b"\\%03o" % byte for byte in raw
    )
