"""Soft-DTW as a loss."""

from typing import Any

import torch
from torch import Tensor

from gpudist.core.scalars import flag, one_of
from gpudist.torch.calls import Lengths, Series, encoded, paired


class SoftDTWLoss(torch.nn.Module):
    """The soft-DTW divergence of each prediction from its target, which is 0 where the two are equal.

    Parameters:
        gamma: how smooth the minimum over paths is. It may be changed between steps.
        divergence: False gives plain soft-DTW, which takes less time but may be negative, and favours blurred series.
        reduction: "mean" or "sum" over the batch, or "none".
        options: those of `gpudist.torch.paired`, such as `band`, `cost`, `penalty` and `channels_first`.
    """

    def __init__(self, gamma: float = 1.0, *, divergence: bool = True, reduction: str = "mean", **options: Any) -> None:
        super().__init__()
        if "normalize" in options:
            raise TypeError("SoftDTWLoss has no option 'normalize'; it is the divergence unless divergence=False")
        self.gamma, self.divergence, self.options = gamma, flag("divergence", divergence), options
        self.reduction = one_of("reduction", reduction, ("mean", "sum", "none"))
        encoded(self._metric, {"gamma": gamma, **options})  # so that a wrong name shows here, not in the first step

    @property
    def _metric(self) -> str:
        return "soft_dtw_divergence" if self.divergence else "soft_dtw"

    def forward(
        self, X: Series, Y: Series | None = None, x_lengths: Lengths = None, y_lengths: Lengths = None
    ) -> Tensor:
        """The arguments are those of `gpudist.torch.paired`. Matrices of costs need `divergence=False`."""
        losses = paired(X, Y, self._metric, x_lengths=x_lengths, y_lengths=y_lengths, gamma=self.gamma, **self.options)
        return losses.mean() if self.reduction == "mean" else losses.sum() if self.reduction == "sum" else losses

    def extra_repr(self) -> str:
        settings = {"gamma": self.gamma, "divergence": self.divergence, "reduction": self.reduction, **self.options}
        return ", ".join(f"{name}={value!r}" for name, value in settings.items())
