"""Soft-DTW and DTW inside torch's autograd: two functions and a loss."""

try:
    import torch  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("gpudist.torch needs torch 2.8 or newer: pip install torch", name=error.name) from error

from gpudist.torch.calls import cdist, paired
from gpudist.torch.loss import SoftDTWLoss

__all__ = ["SoftDTWLoss", "cdist", "paired"]
