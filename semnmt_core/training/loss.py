"""Cross-entropy over the tied output layer, a few rows at a time, so that the logits matrix never exists whole."""

from typing import Any

import torch
from torch import Tensor

from semnmt_core.corpus.subwords import PAD
from semnmt_core.hardware import autocast_now, no_autocast

# Logits held at once: on a CPU few enough to stay in cache, on a GPU enough to keep it busy.
_CHUNK_VALUES = {"cpu": 2**21}
_GPU_CHUNK_VALUES = 2**25


def chunk_rows(weight: Tensor) -> int:
    """How many rows of logits over the vocabulary `weight` [V, D] to hold at once."""
    return max(_CHUNK_VALUES.get(weight.device.type, _GPU_CHUNK_VALUES) // len(weight) // 64, 1) * 64


class _SmoothedLoss(torch.autograd.Function):
    """Computes the gradient along with the loss, while each chunk's probabilities are at hand."""

    @staticmethod
    def forward(ctx: Any, outputs: Tensor, weight: Tensor, target: Tensor, smoothing: float) -> Tensor:
        """`outputs` [N, D] in the type to compute in, `weight` [V, D] and `target` [N]."""
        real = (target != PAD)[:, None]
        outputs = outputs * real
        cast = weight.to(outputs.dtype)
        outputs_gradient, weight_gradient = torch.empty_like(outputs), weight.new_zeros(weight.T.shape)
        chosen = torch.empty_like(real, dtype=outputs.dtype)
        size = chunk_rows(weight)
        for start in range(0, len(outputs), size):
            rows = slice(start, start + size)
            errors = (outputs[rows] @ cast.T).softmax(1)
            # Indexing, since a CPU's `scatter_` copies a whole bfloat16 matrix to float32 and back.
            index = torch.arange(len(errors), device=errors.device), target[rows]
            chosen[rows, 0] = errors[index]
            errors[index] = chosen[rows, 0] - (1 - smoothing)
            torch.mm(errors, cast, out=outputs_gradient[rows])
            weight_gradient += outputs[rows].T @ errors
        # Smoothing asks the same of every logit, so its part of the loss and gradient needs only the mean embedding.
        mean = weight.mean(0)
        outputs = outputs.to(weight.dtype)
        ctx.save_for_backward(
            (outputs_gradient - smoothing * mean) * real,
            weight_gradient.T.contiguous().sub_(outputs.sum(0) * smoothing / len(weight)),
        )
        surprise = -chosen.to(weight.dtype).clamp_min(torch.finfo(chosen.dtype).tiny).log()
        return (surprise * real).sum() + smoothing * (outputs * (weight.index_select(0, target) - mean)).sum()

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor, Tensor, None, None]:
        outputs_gradient, weight_gradient = ctx.saved_tensors
        return outputs_gradient * scale, weight_gradient * scale, None, None


def smoothed_loss(outputs: Tensor, weight: Tensor, target: Tensor, smoothing: float) -> Tensor:
    """The summed, label-smoothed loss of `outputs` [B, T, D] against `target` [B, T], padding left out."""
    outputs = autocast_now(outputs)
    with no_autocast(outputs.device):
        return _SmoothedLoss.apply(outputs.flatten(0, 1), weight, target.flatten(), smoothing)


@torch.no_grad()
def negative_log_likelihood(outputs: Tensor, weight: Tensor, target: Tensor) -> Tensor:
    """The summed loss in nats, with no smoothing and no gradient."""
    size = chunk_rows(weight)
    chunks = zip(outputs.flatten(0, 1).split(size), target.flatten().split(size), strict=True)
    losses = [
        torch.nn.functional.cross_entropy((rows @ weight.T).float(), wanted, ignore_index=PAD, reduction="sum")
        for rows, wanted in chunks
    ]
    return torch.stack(losses).sum()
