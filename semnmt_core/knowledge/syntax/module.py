"""An LSTM's outputs as positions (Zheng et al., section 4.2)."""

from torch import Tensor, nn

from semnmt_core.backbones.layers import norm
from semnmt_core.backbones.state import State
from semnmt_core.corpus.batches import Features
from semnmt_core.corpus.subwords import Side
from semnmt_core.hardware import recurrent_precision
from semnmt_core.knowledge.concatenation import Concatenation
from semnmt_core.knowledge.module import SourceModule

Carried = tuple[Tensor, ...]


class LstmPositions(nn.Module):
    """W [x_t; LSTM(x)_t]. It reads left to right, so neither padding nor later tokens reach a position."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, width, batch_first=True)
        # A new LSTM's outputs are far smaller than embeddings, and the model would begin blind to word order.
        self.norm = norm(width)
        self.join = Concatenation(width, width)

    def forward(self, x: Tensor, carried: Carried | None = None) -> tuple[Tensor, Carried]:
        """`x` [N, T, D] gives [N, T, D], and the LSTM's two states [N, D] from which to go on."""
        with recurrent_precision(self.lstm, x.device):
            outputs, last = self.lstm(x.float(), carried and tuple(state[None].float() for state in carried))
        return self.join(x, self.norm(outputs.float())), tuple(state[0] for state in last)


class SyntaxModule(SourceModule):
    def __init__(self, width: int, sides: tuple[Side, ...]) -> None:
        super().__init__()
        self.positions = frozenset(sides)
        self.sides = nn.ModuleDict({side: LstmPositions(width) for side in sides})

    def embed_source(self, x: Tensor, mask: Tensor, features: Features) -> Tensor:
        return self.sides["source"](x)[0] if "source" in self.sides else x

    def embed_target(self, y: Tensor, tokens: Tensor, state: State) -> Tensor:
        if "target" in self.sides:
            y, state.per_hypothesis[self] = self.sides["target"](y, state.per_hypothesis.get(self))
        return y
