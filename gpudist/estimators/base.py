"""What the estimators share: open-ended options, reading series, and travelling to a machine with no GPU."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from gpudist.core import frames, intake
from gpudist.core.arrays import device_of, on_gpu, to_host
from gpudist.core.collection import Collection
from gpudist.core.scalars import optional_flag
from gpudist.engines.base import DeviceError
from gpudist.measures.options import SHARED_OPTIONS


def on_host(array: Any) -> Any:
    with device_of(array):
        return to_host(array)


class SeriesEstimator(BaseEstimator):
    """Keywords beyond a constructor's own are options of the library. Each is a parameter like any other."""

    band: int | None
    device: str
    _unpickled = False
    _headings: tuple[object, ...] | None = None  # of the channels that it was fitted on

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls.__signature__ = None  # A user's subclass must not inherit the one that `takes_options` gave its parent.

    def _possible_options(self) -> Iterable[str]:
        return SHARED_OPTIONS

    def _extra_options(self) -> dict[str, Any]:
        own = self._get_param_names()
        public = {name: value for name, value in vars(self).items() if not name.startswith("_") and name[-1] != "_"}
        return {name: value for name, value in public.items() if name not in own}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | self._extra_options()

    def set_params(self, **params: Any) -> Self:
        self.__dict__.update({name: params[name] for name in self._possible_options() if name in params})
        return super().set_params(**params)

    def _options(self) -> dict[str, Any]:
        """For a call. None unsets an option, so that one grid can span measures that take different ones."""
        options = {"band": self.band, "device": self.device, **self._extra_options()}
        known = set(self._possible_options())
        return {name: value for name, value in options.items() if value is not None or name not in known}

    def _read(self, X: Any, *, reset: bool) -> Collection:
        """A 2-D table on the host follows scikit-learn's rules for columns. Other collections may differ in length."""
        if not reset:
            check_is_fitted(self)
        is_collection = isinstance(X, Collection) or intake.holds_series_apart(X)
        is_table = not (is_collection or on_gpu(X) or np.ma.isMA(X)) and getattr(X, "ndim", 2) < 3
        channels_first = optional_flag("channels_first", self._options().get("channels_first"))
        if is_table:
            frames.axes_of("X", X, channels_first, single=False)  # scikit-learn would drop the labels unread.
            X = self._checked_table(X, reset)
        # Once fitted, the layout is settled, however few steps a series has.
        series = intake.many_series("X", X, channels_first if reset else bool(channels_first))
        if reset:
            self._unpickled, self._headings = False, series.headings
        else:
            series = intake.with_headings(series, "the training set", self._headings)
        if reset and not is_table:
            self.__dict__.pop("feature_names_in_", None)
            self.__dict__.pop("n_features_in_", None)
            if not series.ragged:
                self.n_features_in_ = series.longest
        return series

    def _checked_table(self, X: Any, reset: bool) -> np.ndarray:
        try:
            return validate_data(self, X, reset=reset, dtype=[np.float64, np.float32], ensure_all_finite=False)
        except ValueError as error:
            if "is expecting" in str(error):
                error.add_note("To compare series of another length, pass them as a list: list(X).")
            raise

    def _predicting(self, call: Callable[..., Any], *args: Any, **options: Any) -> Any:
        """A fitted estimator that has been unpickled where its device is missing moves to one that works."""
        try:
            return call(*args, **options)
        except DeviceError as error:
            if not self._unpickled:
                raise
            warnings.warn(f"{error} This unpickled estimator uses device='auto' instead.", stacklevel=3)
            return call(*args, **options | {"device": "auto"})

    def __getstate__(self) -> dict[str, Any]:
        def portable(value: Any) -> Any:
            if isinstance(value, Collection):
                return replace(value, values=on_host(value.values))
            return list(map(on_host, value)) if type(value) is list else on_host(value)

        return {name: portable(value) for name, value in super().__getstate__().items()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._unpickled = True
        for value in state.values():
            if isinstance(value, Collection):
                value.headings = self._headings  # The pickles of 0.1.0 have none.

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags
