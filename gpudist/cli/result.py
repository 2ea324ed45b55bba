"""What a command has to say."""

from typing import Any, NamedTuple


class Result(NamedTuple):
    text: str  # for people
    fields: dict[str, Any]  # for --json
    ok: bool = True


def aligned(lines: dict[str, str]) -> str:
    width = max(map(len, lines))
    return "\n".join(f"{name:{width}}  {value}" for name, value in lines.items())


def tabulated(rows: list[list[str]]) -> str:
    """The first column holds names, and the others numbers."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows)
