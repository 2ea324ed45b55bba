"""Runs the Python blocks of the README and of docs/. The blocks of a page share a namespace and an empty folder."""

import doctest
import re
import textwrap
from unittest import mock

import pytest

from gpudist.measures import METRICS
from tests import ROOT

BLOCK = re.compile(r"^ *```python\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
PAGES = [
    page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if BLOCK.search(page.read_text("utf-8"))
]


def run_page(page):
    text, namespace = page.read_text("utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        source, line = textwrap.dedent(block[1]), text.count("\n", 0, block.start(1))
        if not re.search("^>>>", source, re.MULTILINE):
            exec(compile("\n" * line + source, page, "exec"), namespace)  # so that tracebacks give the page's lines
            continue
        examples, report = doctest.DocTestParser().get_doctest(source, {}, page.name, str(page), line), []
        examples.globs = namespace
        runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
        assert not runner.run(examples, out=report.append, clear_globs=False).failed, "".join(report)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_work(page, tmp_path, monkeypatch):
    if "import torch" in page.read_text("utf-8"):
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(METRICS):  # a page may define measures
        run_page(page)


@pytest.mark.parametrize("example", [">>> x\n3", "assert x == 3"])
def test_a_wrong_example_is_noticed(tmp_path, example):
    (tmp_path / "page.md").write_text(f"```python\n>>> x = 2\n```\ntext\n```python\n{example}\n```\n")
    with pytest.raises(AssertionError):
        run_page(tmp_path / "page.md")
