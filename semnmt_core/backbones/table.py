"""Every backbone, by its name in `model.backbone`."""

from semnmt_core.backbones.backbone import Backbone
from semnmt_core.backbones.convs2s import ConvS2S
from semnmt_core.backbones.lightconv import LightConv
from semnmt_core.backbones.recurrent import BiLstm, Gru, Lstm
from semnmt_core.backbones.transformer import Transformer

BACKBONES: dict[str, type[Backbone]] = {
    "lstm": Lstm,
    "bilstm": BiLstm,
    "gru": Gru,
    "convs2s": ConvS2S,
    "lightconv": LightConv,
    "transformer": Transformer,
}
