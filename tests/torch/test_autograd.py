"""gpudist.torch, with the real torch."""

import numpy as np
import pytest

import cpu_ref
import gpudist as gd

torch = pytest.importorskip("torch")

from gpudist.torch import SoftDTWLoss, cdist, paired  # noqa: E402

X_LENGTHS, Y_LENGTHS = [5, 2, 4], [3, 6, 1]
RAGGED = {"x_lengths": X_LENGTHS, "y_lengths": Y_LENGTHS}
MEASURES = [
    {"metric": "soft_dtw", "gamma": 0.3, "penalty": 0.2},
    {"metric": "soft_dtw_divergence", "band": 1},
    {"metric": "gak", "sigma": 2},
    {"metric": "dtw", "band": 2},
]


@pytest.fixture(params=["cpu", *["cuda"] * torch.cuda.is_available()])
def normal(request):
    """Makes seeded tensors that need gradients."""
    random = np.random.default_rng(0)

    def make(*shape, dtype=torch.float64):
        return torch.tensor(random.normal(size=shape), dtype=dtype, device=request.param, requires_grad=True)

    return make


def cut(padded, lengths):
    return [series[:length] for series, length in zip(padded, lengths, strict=True)]


def arrays(tensors):
    return [tensor.detach().cpu().numpy() for tensor in tensors]


@pytest.mark.parametrize("name", ["paired", "cdist"])
@pytest.mark.parametrize("options", MEASURES, ids=lambda options: options["metric"])
def test_values_and_gradients_of_ragged_batches(normal, name, options):
    call, x, y = getattr(gd.torch, name), normal(3, 5, 2), normal(3, 6, 2)
    series = arrays(cut(x, X_LENGTHS)), arrays(cut(y, Y_LENGTHS))
    expected = getattr(cpu_ref, name)(*series, **options, channels_first=False)
    np.testing.assert_allclose(arrays(call(x, y, **RAGGED, **options)), expected)
    with torch.no_grad():
        np.testing.assert_allclose(arrays(call(x, y, **RAGGED, **options)), expected)
    assert torch.autograd.gradcheck(lambda x, y: call(x, y, **RAGGED, **options), (x, y))


def test_a_matrix_of_one_collection(normal):
    assert torch.autograd.gradcheck(lambda x: cdist(x, None, "soft_dtw_divergence", x_lengths=X_LENGTHS), normal(3, 5))


def test_a_list_is_computed_in_its_widest_dtype(normal):
    x, y = normal(2, 5), normal(2, 6)
    assert paired([x[0].long(), x[1]], y)[1] == paired(x, y)[1]


def test_an_empty_batch_gives_an_empty_result_inside_autograd(normal):
    none, some = normal(0, 5, 2), normal(3, 6, 2)
    results = paired(none, none), paired(none), cdist(none), cdist(none, some), cdist(some, none)
    assert [result.shape for result in results] == [(0,), (0,), (0, 0), (0, 3), (3, 0)]
    sum(result.sum() for result in results).backward()
    assert not some.grad.any()


def test_a_gradient_scaler_skips_a_step_whose_half_precision_overflowed(normal):
    weight, x = normal(1, dtype=torch.float32), normal(3, 5, dtype=torch.float32).detach()
    before, optimiser, scaler = weight.item(), torch.optim.SGD([weight], 0.1), torch.amp.GradScaler(x.device.type)
    loss = SoftDTWLoss()((1e9 * weight * x).half(), x)
    scaler.scale(loss).backward()
    scaler.step(optimiser)
    assert loss.isnan()
    assert weight.item() == before


def test_the_worked_example():
    x = torch.tensor([[0.0, 1, 2]], requires_grad=True)
    loss = SoftDTWLoss()(x, torch.tensor([[0, 2, 2, 1]]))
    loss.backward()
    assert loss.item() == pytest.approx(1.8507588)
    assert x.grad[0].tolist() == pytest.approx([0.388557, -1.386442, 1.538437], abs=1e-5)


def test_lists_and_channels_first_match_padding_which_may_hold_anything(normal):
    x, y = normal(3, 5, 2), normal(3, 6, 2)
    spoilt = x.masked_fill(torch.arange(5, device=x.device)[:, None] >= x.new_tensor(X_LENGTHS)[:, None, None], np.nan)
    results = [
        paired(spoilt, y, x_lengths=torch.tensor(X_LENGTHS, device=x.device), y_lengths=Y_LENGTHS),
        paired(cut(x, X_LENGTHS), cut(y, Y_LENGTHS)),
        paired([series.T for series in cut(x, X_LENGTHS)], y.mT, y_lengths=Y_LENGTHS, channels_first=True),
    ]
    gradients = [torch.autograd.grad(result.sum(), (x, y)) for result in results]
    for result, gradient in zip(results[1:], gradients[1:], strict=True):
        torch.testing.assert_close((result, gradient), (results[0], gradients[0]), rtol=0, atol=0)


@pytest.mark.parametrize("lengths", [{}, RAGGED])
def test_matrices_of_costs(normal, lengths):
    x, y = normal(3, 5), normal(3, 6)
    costs = (x[:, :, None] - y[:, None]) ** 2
    found, expected = paired(costs, **lengths), paired(x, y, **lengths)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(result.sum(), (x, y)) for result in (found, expected)))
    if lengths:
        listed = [matrix[:n, :m] for matrix, n, m in zip(costs, X_LENGTHS, Y_LENGTHS, strict=True)]
        torch.testing.assert_close(paired(listed), expected)


def test_the_loss_and_its_reductions(normal):
    x, y = normal(3, 5), normal(3, 6)
    each = SoftDTWLoss(0.5, divergence=False, reduction="none", band=1)(x, y, X_LENGTHS)
    torch.testing.assert_close(each, paired(x, y, gamma=0.5, band=1, x_lengths=X_LENGTHS))
    torch.testing.assert_close(SoftDTWLoss(reduction="sum")(x, y), 3 * SoftDTWLoss()(x, y))
    assert SoftDTWLoss()(x, x).item() == pytest.approx(0, abs=1e-12)


def test_autocast_computes_in_float32(normal):
    weights, x = normal(4, 4, dtype=torch.float32), normal(3, 50, 4, dtype=torch.float32)
    with torch.autocast(x.device.type, torch.bfloat16):
        predicted = x @ weights
        loss = SoftDTWLoss()(predicted, x)
    loss.backward()
    assert (predicted.dtype, loss.dtype, weights.grad.dtype) == (torch.bfloat16, torch.float32, torch.float32)
    assert loss.item() == SoftDTWLoss()(predicted.float(), x).item()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_compiled_model_has_no_graph_break_and_follows_gamma_and_lengths_without_compiling_again(normal):
    loss = SoftDTWLoss(band=3)

    def model(x, y, lengths):
        return loss(x.sin(), y, lengths) + cdist(x, y, "dtw").sum() + cdist(list(y)).sum()

    compiled = torch.compile(model, fullgraph=True, backend="aot_eager")
    for loss.gamma, length, stance in (1.0, 5, "default"), (0.5, 7, "default"), (0.25, 8, "fail_on_recompile"):
        inputs = normal(3, length, 2), normal(3, 6, 2), [length - 1, 2, 4]
        with torch.compiler.set_stance(stance):
            found, expected = compiled(*inputs), model(*inputs)
        torch.testing.assert_close(found, expected)
        torch.testing.assert_close(*(torch.autograd.grad(result, inputs[:2]) for result in (found, expected)))


@pytest.mark.parametrize("call", [paired, cdist])
def test_a_second_derivative_is_refused(normal, call):
    x = normal(2, 4)
    (first,) = torch.autograd.grad(call(x, normal(2, 3)).sum(), x, create_graph=True)
    with pytest.raises(NotImplementedError, match="first derivatives only"):
        first.square().sum().backward()


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("call", [paired, cdist])
def test_forward_mode_is_refused_and_not_taken_for_zero(normal, call):
    x = normal(2, 4).detach()
    with pytest.raises(NotImplementedError, match="forward-mode"):
        torch.func.jvp(lambda y: call(x, y), (x + 1,), (x,))


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda x: paired(x, x, x_lengths=[1, 2, 6]), r"x_lengths\[2\] is 6, which is not in 1 to 5"),
        (lambda x: paired(x, x, y_lengths=[1.0, 2, 3]), "y_lengths must hold 3 integers"),
        (lambda x: paired(list(x), x, x_lengths=X_LENGTHS), "has its own lengths"),
        (lambda x: paired(x[0], x[1]), r"must be \(batch, time\)"),
        (lambda x: paired(x), "matrices of costs"),
        (lambda x: paired(x, x.detach().cpu().numpy()), "must be a dense tensor"),
        (lambda x: paired(x, x, "erp"), "choose from dtw"),
        (lambda x: paired(x, x, gamma=x[0, 0]), "cannot be learnt"),
        (lambda x: paired(x, x, dtype="float32"), "tensors decide"),
        (lambda x: cdist(x, x, "dtw", open_end=True), "no gradient"),
        (lambda x: SoftDTWLoss(normalize=True), "divergence=False"),
        (lambda x: SoftDTWLoss(bandwidth=3), "Did you mean band"),
        (lambda x: cdist(x, out="matrix.npy"), "no option 'out'"),
        (lambda x: cdist(x, cost="haversine"), "has no gradient"),
        (lambda x: cdist(x, "dtw"), "metric='dtw'"),
        (lambda x: paired([x[0], x[1, :0]], x[:2]), "item 1 of X is empty"),
        (lambda x: paired(x[:0], x), "X holds no series"),
        (lambda x: gd.paired(x, x), "gpudist.torch"),
    ],
)
def test_mistakes_are_named(normal, attempt, message):
    with pytest.raises((TypeError, ValueError), match=message):
        attempt(normal(3, 5))
