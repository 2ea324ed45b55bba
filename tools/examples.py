"""Runs the Python blocks of a Markdown page, which share one namespace."""

import doctest
import re
import textwrap
from pathlib import Path
from typing import Any

BLOCK = re.compile(r"^ *```python\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def run_page(page: Path, until: str | None = None) -> dict[str, Any]:
    """Gives the namespace. With `until`, only the blocks above that text run."""
    text = page.read_text("utf-8")
    namespace: dict[str, Any] = {"__name__": "__main__"}
    for block in BLOCK.finditer(text, 0, text.index(until) if until else len(text)):
        source, line = textwrap.dedent(block[1]), text.count("\n", 0, block.start(1))
        if not re.search("^>>>", source, re.MULTILINE):
            exec(compile("\n" * line + source, page, "exec"), namespace)  # so that tracebacks give the page's lines
            continue
        examples, report = doctest.DocTestParser().get_doctest(source, {}, page.name, str(page), line), list[str]()
        examples.globs = namespace
        runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
        assert not runner.run(examples, out=report.append, clear_globs=False).failed, "".join(report)
    return namespace
