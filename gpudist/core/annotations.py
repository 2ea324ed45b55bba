"""The types that the public calls take and give. Inside, `core.arrays.Array` stands for a NumPy or a CuPy array."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar

import numpy as np

from gpudist.core.collection import Collection


class SupportsArray(Protocol):
    """An array, a tensor, a frame or a column."""

    def __array__(self) -> Any: ...


class SupportsCuda(Protocol):
    """A CuPy array, or a torch tensor on any device."""

    @property
    def __cuda_array_interface__(self) -> Any: ...


SeriesLike: TypeAlias = SupportsArray | Collection | Sequence[float | Sequence[float] | SupportsArray]
CollectionLike: TypeAlias = SupportsArray | Collection | Iterable[SeriesLike]
FilePath: TypeAlias = str | PathLike[str]
Floats: TypeAlias = np.ndarray[Any, np.dtype[np.floating[Any]]]
Integers: TypeAlias = np.ndarray[Any, np.dtype[np.int64]]

Tensor = TypeVar("Tensor", bound=SupportsCuda)  # A call that is given these gives the same kind back.

if TYPE_CHECKING:
    import typing_extensions  # Type checkers bring it along; `typing` has defaults only from Python 3.13.
    from distributed import Client as Client
    from scipy.sparse import csr_array as csr_array

    # The arrays in a result. They are NumPy's unless the result says otherwise, as in `Neighbours[Tensor, Tensor]`.
    FloatArray = typing_extensions.TypeVar("FloatArray", bound=Any, default=Floats)
    IntegerArray = typing_extensions.TypeVar("IntegerArray", bound=Any, default=Integers)
    # The two fields of a `Dataset`, which for generated series are plain arrays.
    AllSeries = typing_extensions.TypeVar("AllSeries", covariant=True, default=np.ndarray | list[np.ndarray])
    Labels = typing_extensions.TypeVar("Labels", covariant=True, default=np.ndarray | None)
else:
    FloatArray, IntegerArray = TypeVar("FloatArray"), TypeVar("IntegerArray")
    AllSeries, Labels = TypeVar("AllSeries"), TypeVar("Labels")
    Client = object  # Dask is optional, and slow to import.
    csr_array = object  # SciPy is slow to import too.
