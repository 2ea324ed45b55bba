"""The general kernel, fed from CuPy's arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gpudist.core.arrays import Array
from gpudist.engines.base import Batch, Spec
from gpudist.engines.cuda.cupy_engine import CupyEngine
from gpudist.engines.numba_cuda.engines import GeneralEngine, load_numba_cuda


class NumbaCudaEngine(GeneralEngine, CupyEngine):
    """`cross` and `paired` also work inside the `running` of another CupyEngine whose checker it is given."""

    def __init__(self, ordinal: int | None = None) -> None:
        CupyEngine.__init__(self, ordinal)
        self._cuda = load_numba_cuda()

    def _tile(self, variant: Any, spec: Spec, x: Batch, y: Batch, *, paired: bool) -> Array:
        from gpudist.engines.numba_cuda.launch import launch

        dtype = spec.parameters.dtype
        out = self.xp.empty(x.size if paired else x.size * y.size, dtype)
        with self._cuda.gpus[self.ordinal]:
            launch(
                self,
                variant,
                spec,
                self._view_batch(x),
                self._view_batch(y),
                self._view(out),
                paired=paired,
                stream=self._cuda.external_stream(self.xp.cuda.get_current_stream().ptr),
                allocate=lambda size: self._view(self.xp.empty(size, dtype)),
            )
        return out

    @contextmanager
    def lent(self, inputs: list[Array], outputs: list[Array]) -> Iterator[tuple[list[Any], Any]]:
        with self._cuda.gpus[self.ordinal]:
            stream = self._cuda.external_stream(self.xp.cuda.get_current_stream().ptr)
            yield [self._view(array) for array in (*inputs, *outputs)], stream

    def _view(self, array: Array) -> Any:
        # The kernel runs on the stream that made the array, so there is nothing to wait for.
        return self._cuda.as_cuda_array(array.reshape(-1), sync=False)

    def _view_batch(self, batch: Batch) -> Batch:
        view = self._view
        return batch._replace(values=view(batch.values), starts=view(batch.starts), lengths=view(batch.lengths))
