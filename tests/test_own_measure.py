"""Measures that users define, and the pages on measures."""

import doctest
import math
from pathlib import Path

import pytest

import gpudist as gd
from gpudist.measures import METRICS
from gpudist.measures.registry import BUILT_IN
from gpudist.vocabulary import absolute, euclidean, minimum, select
from tests.cases import assert_close, walks

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture(autouse=True)
def forget_definitions():
    yield
    for name in METRICS.keys() - BUILT_IN.keys():
        del METRICS[name]


@pytest.mark.parametrize("page", ["own-measure.md", "measures.md"])
def test_the_examples_in_the_docs(page):
    failed, attempted = doctest.testfile(str(DOCS / page), module_relative=False, encoding="utf-8")
    assert attempted
    assert not failed


def test_the_reference_names_every_measure_and_option():
    page = (DOCS / "measures.md").read_text(encoding="utf-8")
    names = {name for metric, measure in BUILT_IN.items() for name in (metric, *measure.defaults)}
    assert not [name for name in names if f"`{name}`" not in page and f"`{name}=" not in page]


@pytest.mark.parametrize("channels", [1, 2])
def test_a_rule_that_looks_back_runs_on_every_device(device, channels):
    @gd.define(symmetric=True)
    def my_twe(x, y, diag, up, left, *, nu, penalty=1):
        match = euclidean(x, y) + euclidean(x.previous, y.previous) + 2 * nu * abs(x.position - y.position)
        skip_x, skip_y = (euclidean(point, point.previous) + nu + penalty for point in (x, y))
        return minimum(diag + match, up + skip_x, left + skip_y)

    X = walks(1, [3, 11, 6], channels)
    for nu in (0.5, 0.01):
        assert_close(gd.pdist(X, "my_twe", nu=nu, band=2, device=device), gd.pdist(X, "twe", nu=nu, band=2))
    with pytest.raises(TypeError, match="needs the option nu"):
        gd.pdist(X, "my_twe")


def test_a_directed_rule_with_a_switch_and_negative_cells():
    @gd.define
    def lead(x, y, diag, up, left, *, cubed=False):
        return (x[0] - y[0]) ** (3 if cubed else 1) + minimum(diag, up, left)

    assert gd.cdist([[0, 1], [2, 5]], metric="lead", band=0).tolist() == [[0, -6], [6, 0]]
    assert gd.distance([0, 1], [2, 5], "lead", cubed=True) == -8 - 125 - 64
    with pytest.raises(ValueError, match="directed"):
        gd.pdist([[0, 1], [2, 5]], "lead")
    with pytest.raises(OverflowError):
        gd.distance([1e150], [0], "lead", cubed=True)


@pytest.mark.parametrize(
    ("rule", "settings", "message"),
    [
        (lambda x, y, diag, up, left: absolute(x, y) + min(diag, up, left), {}, "minimum and maximum"),
        (lambda x, y, diag, up, left: diag if x[0] <= y[0] else up, {}, "cannot branch"),
        (lambda x, y, diag, up, left: abs(x - y) + diag, {}, "take a channel"),
        (lambda x, y, diag, up, left: (x != y) + minimum(diag, up, left), {}, "take a channel"),
        (lambda x, y, diag, up, left: diag if x == x.previous else up, {}, "take a channel"),
        (lambda x, y, diag, up, left: math.exp(x[0]) + diag, {}, "gpudist.vocabulary"),
        (lambda x, y, diag, up, left: (x[0] <= y[0]) + diag, {}, "not a number"),
        (lambda x, y, diag, up, left: select(x[0], diag, up), {}, "comparison first"),
        (lambda x, y, diag, up, left: None, {}, "must return a number"),
        (lambda x, y, diag, up, left: minimum(diag, 5), {}, "must give infinity"),
        (lambda x, y, diag, up, left: diag + up - left, {}, "never NaN"),
        (lambda x, y, diag, up, left: minimum(diag, up + 1, left), {"symmetric": True}, "declared symmetric"),
        (lambda x, y, diag, up, left: absolute(x, y) + minimum(diag, up, left), {"leading_gaps": True}, "not read y"),
        (lambda x, y, diag: diag, {}, "must take"),
        (lambda x, y, diag, up, left, *, band=1: diag, {}, "option named band"),
        (lambda x, y, diag, up, left, *, mode="a": diag, {}, "must default to a number"),
    ],
)
def test_mistakes_are_explained(rule, settings, message):
    rule.__name__ = "mistaken"
    with pytest.raises((TypeError, ValueError), match=message):
        gd.distance([1, 2], [3, 4], gd.define(rule, **settings).__name__)


def test_built_in_measures_cannot_be_replaced():
    def dtw(x, y, diag, up, left):
        return diag

    with pytest.raises(ValueError, match="built-in"):
        gd.define(dtw)
