"""What `help`, `inspect` and an editor show of each public call is what the call takes."""

import inspect
import pickle
import re
import subprocess
import sys
import typing
from unittest import mock

import jedi
import numpy as np
import pytest
from sklearn.base import clone

import gpudist as gd
from gpudist import estimators
from gpudist.measures import METRICS, OPTIONS
from gpudist.measures.options import SHARED_OPTIONS
from gpudist.measures.registry import BUILT_IN
from gpudist.runtime.signatures import takes_options
from gpudist.vocabulary import absolute, minimum
from tests import ROOT
from tests.cases import walks
from tools import stubs

X, LABELS = np.array(walks(0, [16] * 4)), [0, 0, 1, 1]
PUBLIC = {name: getattr(package, name) for package in (gd, estimators) for name in package.__all__}
FUNCTIONS = {name: value for name, value in PUBLIC.items() if inspect.isfunction(value)}
ESTIMATORS = {name: getattr(estimators, name) for name in estimators.__all__}

# For each call that takes options: the least that it needs. Where the options depend on an argument, one for each.
ARGUMENTS = {
    **{name: [{"x": X[0], "y": X[1]}] for name in ("distance", "align", "fastdtw", "table")},
    "align_costs": [{"C": X}],
    **{name: [{"X": X, "Y": X}] for name in ("paired", "align_paired", "gradient")},
    **{name: [{"X": X}] for name in ("cdist", "pdist", "blocks", "knn", "barycenter", "crosscheck")},
    "within": [{"X": X, "radius": 1}],
    **{name: [{"n_neighbors": 1}] for name in ESTIMATORS},
    "KMeans": [{"n_clusters": 2}],
    "best_band": [{"X": X, "labels": LABELS, "bands": [1]}],
    "evaluate": [{"X": X, "labels": LABELS, "folds": 2}],
    "lower_bound": [{"X": X}, {"X": X, "bound": "erp_sum"}, {"X": X, "bound": "lcss_envelope", "epsilon": 1}],
    "profile": [{"series": X.ravel(), "length": 16}],
    "representation": [{"name": "paa"}],
    "search": [{"query": X[0], "series": X.ravel()}],
}
VALUES = {"device": "cpu", "dtype": "float64", "cost": "absolute", "method": "exact", "plength": 4, "time_channel": 0}
VALUES |= {"weights": np.ones(16), "times": np.arange(16), "steps": "symmetric1"}
VALUES |= dict.fromkeys(
    ["channels_first", "progress", "root", "per_length", "absolute", "open_begin", "open_end"], False
)


def accepts(name, arguments):
    if has_times := arguments.get("time_channel") is not None:
        arguments = {
            key: timed(value) if key in ("x", "y", "X", "Y", "query", "series") else value
            for key, value in arguments.items()
        }
    defaults = BUILT_IN[arguments.get("metric", "dtw")].defaults
    required = {key: 1 for key in ("epsilon", "threshold", "sigma") if key in defaults}
    try:
        result = PUBLIC[name](**required | arguments)
        if name in ESTIMATORS:
            result.fit(timed(X) if has_times else X, LABELS)
    except (TypeError, ValueError):
        return False
    return True


def timed(series):
    return np.stack(np.broadcast_arrays(np.arange(series.shape[-1]), series), axis=-1)


def metrics_shown(name):
    return re.findall(
        r"^    (\w+): ", "".join(re.findall(r"^Metrics:\n(?:    .*\n?)+", PUBLIC[name].__doc__, re.M)), re.M
    )


@pytest.fixture
def _only_the_cpu(monkeypatch):
    monkeypatch.setattr("gpudist.engines.choice.GPU_ENGINES", {})  # or crosscheck would try each


def test_no_call_is_left_with_bare_options():
    for name, call in (FUNCTIONS | ESTIMATORS).items():
        written = inspect.signature(call.__init__ if name in ESTIMATORS else inspect.unwrap(call)).parameters
        shown = inspect.signature(call).parameters
        assert (name in ARGUMENTS) == ("options" in written or bool(shown.keys() - written.keys())), name
        assert name not in ARGUMENTS or hasattr(call, "_choices"), name


@pytest.mark.parametrize("name", FUNCTIONS | ESTIMATORS)
def test_every_parameter_is_typed_and_described(name):
    call = PUBLIC[name]
    assert typing.get_type_hints(call.__init__ if name in ESTIMATORS else call)
    for parameter in inspect.signature(call).parameters.values():
        assert parameter.annotation not in (parameter.empty, typing.Any, "Any"), parameter
        assert re.search(rf"^ +{parameter.name}: \S", call.__doc__, re.M), parameter


@pytest.mark.usefixtures("_only_the_cpu")
@pytest.mark.parametrize("name", [name for name in ARGUMENTS if "metric" in inspect.signature(PUBLIC[name]).parameters])
def test_the_metrics_shown_are_those_accepted(name):
    assert metrics_shown(name) == [each for each in BUILT_IN if accepts(name, ARGUMENTS[name][0] | {"metric": each})]


@pytest.mark.usefixtures("_only_the_cpu")
@pytest.mark.parametrize("name", ARGUMENTS)
def test_the_options_shown_are_those_accepted(name):
    call = PUBLIC[name]
    shown = inspect.signature(call).parameters
    weighing = dict.fromkeys(["KNeighborsClassifier", "KNeighborsRegressor", "barycenter"], ("weights",))
    own = {"fastdtw": ["method"], **weighing}.get(name, [])
    for option in (option for option in (*SHARED_OPTIONS, *OPTIONS) if option not in own):
        owners = [each for each, about in gd.metrics().items() if option in about.options] or ["dtw"]
        choices = [{"metric": each} for each in owners] if "metric" in shown else [{}]
        trials = (needed | choice | {option: VALUES.get(option, 1)} for needed in ARGUMENTS[name] for choice in choices)
        assert any(accepts(name, trial) for trial in trials) == (option in shown), option


@pytest.mark.usefixtures("_only_the_cpu")
@pytest.mark.parametrize("name", ARGUMENTS)
def test_every_default_shown_may_be_passed(name):
    parameters = inspect.signature(PUBLIC[name]).parameters.values()
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    assert accepts(name, defaults | ARGUMENTS[name][0])


def test_a_misspelt_option_is_refused_even_as_none():
    with pytest.raises(TypeError, match=r"no option 'bnad'. Did you mean band"):
        gd.cdist(X, bnad=None)


def test_a_parameter_without_a_description_is_refused():
    def call(X, size: "int" = 1, **options) -> "None":
        """Does nothing."""

    with pytest.raises(TypeError, match="must describe size"):
        takes_options()(call)


def test_docstrings_may_be_stripped():
    program = "import gpudist as gd, inspect; print('band' in inspect.signature(gd.cdist).parameters)"
    assert subprocess.check_output([sys.executable, "-OO", "-c", program], cwd=ROOT, text=True) == "True\n"


def test_a_subclass_of_an_estimator_has_its_own_signature():
    class Mine(estimators.KMeans):
        def __init__(self, size=2):
            self.size = size

    assert list(inspect.signature(Mine).parameters) == ["size"]
    assert clone(Mine(3)).size == 3


@pytest.mark.parametrize("package", stubs.PACKAGES)
def test_the_stubs_are_up_to_date(package):
    is_current = stubs.path_of(package).read_text("utf-8") == stubs.stub_of(package)
    assert is_current, "run: python -m tools.stubs"


@pytest.mark.parametrize("call", ["gd.cdist", "gd.estimators.KNeighborsClassifier"])
def test_an_editor_shows_the_options_and_the_metrics(call, tmp_path, monkeypatch):
    monkeypatch.setattr(jedi.settings, "cache_directory", str(tmp_path))
    script = jedi.Script(
        f"import gpudist as gd\n{call}(", project=jedi.Project(ROOT), environment=jedi.InterpreterEnvironment()
    )
    assert {"band=", "device=", "dtype=", "epsilon="} <= {found.name for found in script.complete()}
    shown = script.get_signatures()[-1]
    assert "band: int | None" in shown.to_string()
    assert SHARED_OPTIONS["band"].help in shown.docstring()
    assert BUILT_IN["erp"].summary in shown.docstring()


def test_metrics_tells_each_measures_options():
    with mock.patch.dict(METRICS):

        @gd.define
        def tolled(x, y, diag, up, left, *, toll, doubled=False):
            """Each step has a price."""
            return absolute(x, y) + minimum(diag, up, left) + toll

        found = gd.metrics()
    assert list(found) == [*BUILT_IN, "tolled"]
    summary, options, defaults = found["tolled"]
    assert (summary, options.keys() - defaults.keys()) == ("Each step has a price.", {"toll"})
    assert (found["minkowski"].defaults, found["msm"].defaults["c"]) == ({"p": 2, "weights": None}, 1)


RESULTS = {
    gd.Alignment: lambda: gd.align(X[0], X[1]),
    gd.BestBand: lambda: gd.best_band(X, LABELS),
    gd.Block: lambda: next(gd.blocks(X)),
    gd.Evaluation: lambda: gd.evaluate(X, LABELS, folds=2),
    gd.Gradient: lambda: gd.gradient(X, X),
    gd.Loaded: lambda: gd.from_long({"who": ["a", "a"], "kg": [1.5, 2.5]}, id="who"),
    gd.Matches: lambda: gd.search(X[0], X.ravel(), k=2),
    gd.Metric: lambda: gd.metrics()["erp"],
    gd.Neighbours: lambda: gd.knn(X),
    gd.Profile: lambda: gd.profile(X.ravel(), 8),
    gd.Report: lambda: gd.crosscheck(X),
}


@pytest.mark.usefixtures("_only_the_cpu")
@pytest.mark.parametrize("kind", RESULTS)
def test_results_are_named_tuples_that_pickle_whole(kind):
    result = RESULTS[kind]()
    copy = pickle.loads(pickle.dumps(result))
    assert type(result) is type(copy) is kind
    np.testing.assert_equal([getattr(copy, name) for name in kind._fields], list(result))
    np.testing.assert_equal(getattr(copy, "__dict__", {}), getattr(result, "__dict__", {}))
