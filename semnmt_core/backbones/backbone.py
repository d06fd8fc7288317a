"""What every architecture offers."""

from typing import ClassVar

from torch import Tensor, nn

from semnmt_core.backbones.state import State


class Backbone(nn.Module):
    """An encoder and a decoder between embeddings and output vectors, built from `(ModelSettings, Uses)`."""

    needs_positions: ClassVar[bool] = True

    def encode(self, x: Tensor, mask: Tensor, state: State) -> Tensor:
        """Embeddings `x` [B, S, D] and `mask` [B, S] give the states [B, S, ...] of the `SOURCE` memory."""
        raise NotImplementedError

    def decode(self, y: Tensor, state: State) -> Tensor:
        """Embeddings `y` [N, T, D] give output vectors [N, T, D]. T is 1 unless `state` is fresh."""
        raise NotImplementedError
