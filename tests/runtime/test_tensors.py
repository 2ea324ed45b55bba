"""torch tensors in and out. A small fake over NumPy and CuPy's stand-in serves, and torch itself if it is installed."""

import contextlib
import inspect
import sys
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest

import gpudist as gd
from gpudist.core.arrays import on_gpu, to_host
from gpudist.engines.cuda import CudaEngine
from gpudist.runtime import tensors
from tests.cases import walks

X = np.array(walks(0, [8] * 4))


class Tensor:
    """Refuses what torch's refuses."""

    layout, is_nested = "strided", False

    def __init__(self, array, requires_grad=False):
        self.array, self.requires_grad = array, requires_grad
        self.ndim, self.dtype = array.ndim, array.dtype.name
        self.device = SimpleNamespace(type="cuda", index=array.device.id) if on_gpu(array) else CPU

    def resolve_conj(self):
        return self

    resolve_neg = resolve_conj

    def item(self):
        return self.array.item()

    def cpu(self):
        return Tensor(to_host(self.array))

    def numpy(self):
        if on_gpu(self.array):
            raise TypeError("can't convert a cuda tensor to numpy")
        return self.array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **keywords):
        if sys.modules["torch"].current != self.device.index:
            raise BufferError("Can't export tensors on a different CUDA device index")
        return self.array.__dlpack__(**keywords)


CPU = SimpleNamespace(type="cpu", index=None)


@pytest.fixture
def fake(monkeypatch, card):
    import cupy

    @contextlib.contextmanager
    def device(ordinal):
        before, torch.current = torch.current, ordinal
        yield
        torch.current = before

    def from_external(foreign):
        stream = cupy.cuda.Stream()
        _, stream.ptr = foreign.__cuda_stream__()
        return stream

    @contextlib.contextmanager
    def using_allocator(allocator):
        torch.allocators.append(allocator)
        yield
        torch.allocators.pop()

    cuda = SimpleNamespace(device=device, current_stream=lambda ordinal: SimpleNamespace(cuda_stream=77 + ordinal))
    counts = {"reserved_bytes": {"all": {"current": 5000}}, "allocated_bytes": {"all": {"current": 3000}}}
    cuda.memory_stats_as_nested_dict = lambda ordinal: counts
    torch = SimpleNamespace(Tensor=Tensor, from_numpy=Tensor, from_dlpack=Tensor, cuda=cuda, current=0)
    torch.strided, torch.bfloat16, torch.uint8, torch.allocators = "strided", "bfloat16", "uint8", []
    monkeypatch.setattr(cupy.cuda, "using_allocator", using_allocator, raising=False)
    monkeypatch.setitem(sys.modules, "torch", torch)
    monkeypatch.setattr(cupy.cuda.Stream, "from_external", from_external, raising=False)
    return cupy


@pytest.fixture(params=["fake cpu", "fake cuda", *["torch"] * bool(find_spec("torch"))])
def tensor(request, real_gpu):
    """Makes a tensor of an array."""
    if request.param == "torch":
        import torch

        return lambda array: torch.as_tensor(array, device="cuda" if real_gpu and torch.cuda.is_available() else "cpu")
    cupy = request.getfixturevalue("fake")
    if request.param == "fake cpu":
        return Tensor
    request.getfixturevalue("cupy")
    return lambda array: Tensor(cupy.asarray(array))


CALLS = {
    "align": lambda t: gd.align(t(X[0]), t(X[1])).path,
    "align_paired": lambda t: gd.align_paired(t(X[:2]), t(X[2:])).cells,
    "barycenter": lambda t: gd.barycenter(t(X), init=t(X[1]), max_iter=1),
    "cdist": lambda t: gd.cdist([t(X[0]), t(X[1, :5])], Y=X),
    "fastdtw": lambda t: gd.fastdtw(t(X[0]), t(X[1])).path,
    "fill_gaps": lambda t: gd.fill_gaps(t(np.array([1, np.nan, 3]))),
    "from_padded": lambda t: gd.from_padded(t(X), t(np.array([8, 2, 3, 4])))[1],
    "knn": lambda t: gd.knn(t(X), k=2).indices,
    "lower_bound": lambda t: gd.lower_bound(t(X), t(X), "kim"),
    "paired": lambda t: gd.paired(t(X[:2, ::2]), t(X[2:]), band=1),
    "pdist": lambda t: gd.pdist(t(X)),
    "representation": lambda t: gd.representation("paa", 4).fit(t(X)).lower_bound(t(X), t(X)),
    "search": lambda t: gd.search(t(X[0, :4]), t(X.ravel())).starts,
    "search stops": lambda t: gd.search(t(X[0, :4]), t(X.ravel())).stops,
    "warp": lambda t: gd.warp(t(X[0, :2]), t(np.array([[0, 0], [1, 0], [2, 1]]))),
    "znormalize": lambda t: gd.znormalize((t(X[0]), t(X[1, :5])))[1],
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_tensors_give_tensors_on_their_own_device(tensor, call):
    found, like = call(tensor), tensor(X)
    assert (type(found), found.device) == (type(like), like.device)
    np.testing.assert_array_equal(found.cpu().numpy(), call(np.asarray), strict=True)


def test_no_call_that_takes_series_is_left_out():
    wrapper = tensors.takes_tensors(print).__code__
    calls = {name: call for name in gd.__all__ if inspect.isfunction(call := getattr(gd, name))}
    on_series = [name for name, call in calls.items() if {"X", "x", "series"} & set(inspect.signature(call).parameters)]
    assert set(on_series) >= set(CALLS) - {"representation", "search stops"}
    assert [name for name in on_series if calls[name].__code__ is not wrapper] == []


def test_out_is_filled_in_place_and_records_keep_their_extras(tensor):
    out = tensor(np.zeros((4, 4)))
    assert gd.cdist(tensor(X), out=out) is out
    np.testing.assert_array_equal(out.cpu().numpy(), gd.cdist(X))
    assert gd.knn(tensor(X), k=tensor(np.array(2))).pruned == 0
    assert gd.distance(tensor(X[0]), X[1]) == gd.distance(X[0], X[1])


def test_estimators_read_tensors_and_give_numpy_arrays(tensor):
    series, labels = tensor(X), tensor(np.array([3, 1, 4, 1]))
    model = gd.estimators.KNeighborsClassifier().fit(series, labels)
    np.testing.assert_array_equal(model.predict(series), np.array([3, 1, 4, 1]), strict=True)
    assert model.score(series, labels) == 1
    assert gd.estimators.KMeans(4, init=series, max_iter=1).fit(series).predict(series).tolist() == [0, 1, 2, 3]


def test_gradients_are_refused_with_the_reason(tensor):
    learnt = tensor(X[0])
    learnt.requires_grad = True
    with pytest.raises(ValueError, match=r"requires gradients.*detach"):
        gd.cdist([tensor(X[1]), learnt])


def test_a_gpu_tensor_is_used_in_place_on_torchs_stream_and_device(fake, card):
    card.devices = 2
    with fake.cuda.Device(1):
        second = Tensor(fake.asarray(X))

    @tensors.takes_tensors
    def look(array):
        return array.data.ptr, fake.cuda.get_current_stream().ptr, fake.cuda.get_device_id()

    assert look(second) == (second.array.data.ptr, 78, 1)
    assert (fake.cuda.get_current_stream(1).ptr, fake.cuda.get_device_id(), sys.modules["torch"].current) == (0, 0, 0)
    with pytest.raises(ValueError, match="on GPUs 1 and 0"):
        gd.cdist(second, Tensor(fake.asarray(X)))


def test_a_call_counts_on_torchs_pool_and_takes_its_exhaustion_for_a_lack_of_memory(fake):
    torch, series = sys.modules["torch"], Tensor(fake.asarray(X))

    def empty(size, dtype, device):
        raise RuntimeError(f"{device} is out of memory")

    torch.empty, torch.OutOfMemoryError = empty, RuntimeError
    assert tensors.takes_tensors(lambda _: CudaEngine().free_bytes())(series) == CudaEngine().free_bytes() + 2000
    with pytest.raises(fake.cuda.memory.OutOfMemoryError):
        tensors.takes_tensors(lambda _: torch.allocators[-1](8))(series)
