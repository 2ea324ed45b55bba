"""scikit-learn estimators on time-series distances."""

try:
    import sklearn  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'gpudist.estimators needs scikit-learn: pip install ".[sklearn]" in the project\'s folder', name=error.name
    ) from error

from gpudist.estimators.clustering import KMeans
from gpudist.estimators.neighbours import KNeighborsClassifier, KNeighborsRegressor, KNeighborsTransformer

__all__ = ["KMeans", "KNeighborsClassifier", "KNeighborsRegressor", "KNeighborsTransformer"]
