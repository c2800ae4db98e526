"""Keeps text from a repository from steering a terminal."""


def printable(line: str) -> str:
    """Spell out control characters, line breaks and undecodable bytes as escapes."""
    if line.isprintable():
        return line
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in line)


def printable_lines(text: str) -> str:
    """Like `printable`, but lines and tabs stay."""
    lines = text.replace("\r\n", "\n").split("\n")
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in lines)
