"""Turns gradients into an update: clipping, then the optimisers that `train.optimizer` names."""

from typing import Any

import torch
from torch import Tensor, nn

from semnmt_core.training.muon import Muon
from semnmt_core.training.settings import TrainSettings


class Optimizer:
    def __init__(self, model: nn.Module, settings: TrainSettings, dtype: torch.dtype) -> None:
        self._settings = settings
        self._parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        hidden = _hidden_matrices(model) if settings.optimizer == "muon" else []
        taken = set(hidden)
        rest = [parameter for parameter in self._parameters if parameter not in taken]
        groups: list[dict[str, Any]] = [
            {"params": [parameter for parameter in rest if parameter.ndim > 1], "weight_decay": settings.weight_decay},
            {"params": [parameter for parameter in rest if parameter.ndim <= 1], "weight_decay": 0.0},
        ]
        first: torch.optim.Optimizer
        if settings.optimizer == "sgd":
            first = torch.optim.SGD(groups, fused=True)
        else:
            first = torch.optim.AdamW(groups, betas=(0.9, settings.adam_beta2), eps=1e-9, fused=True)
        self._scaled: list[tuple[torch.optim.Optimizer, float]] = [(first, 1.0)]
        if hidden:
            self._scaled.append((Muon(hidden, settings.lr, settings.weight_decay, dtype), settings.muon_lr_scale))

    def step(self, lr: float) -> None:
        if self._settings.clip_norm:
            nn.utils.clip_grad_norm_(self._parameters, self._settings.clip_norm, foreach=True)
        for optimizer, scale in self._scaled:
            for group in optimizer.param_groups:
                group["lr"] = lr * scale
            optimizer.step()

    def forget_gradients(self) -> None:
        for parameter in self._parameters:
            parameter.grad = None

    def state_dict(self) -> list[dict[str, Any]]:
        return [optimizer.state_dict() for optimizer, _ in self._scaled]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for (optimizer, _), state in zip(self._scaled, states, strict=True):
            optimizer.load_state_dict(state)


def _hidden_matrices(model: nn.Module) -> list[Any]:
    """The weights of linear maps. Tables of embeddings are not maps, so orthogonal updates do not suit them."""
    maps = (module for module in model.modules() if isinstance(module, nn.Linear | nn.RNNBase | nn.RNNCellBase))
    weights: list[Tensor] = [weight for module in maps for weight in module.parameters(recurse=False)]
    return [weight for weight in weights if weight.ndim == 2 and weight.requires_grad]
