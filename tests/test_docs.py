"""Runs the Python blocks of the README and of docs/, each page in an empty folder."""

from unittest import mock

import pytest

from gpudist.measures import METRICS
from tests import ROOT
from tools.examples import BLOCK, run_page

PAGES = [
    page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if BLOCK.search(page.read_text("utf-8"))
]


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
