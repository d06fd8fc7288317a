import numpy as np
import pytest
import torch

from semnmt_core import prepare
from semnmt_core.backbones.layers import Dropout
from semnmt_core.backbones.lightconv import LightweightConvolution
from semnmt_core.backbones.state import State
from semnmt_core.corpus.subwords import PAD
from tests.core.contract import Contract
from tests.core.toys import BACKBONES, tiny


class TestPlain(Contract):
    @pytest.fixture(scope="class")
    @classmethod
    def changes(cls):
        return {"model.decoder_layers": 3}


@pytest.mark.parametrize("rate", [0.1, 0.3, 0.75])
def test_dropout_drops_its_share_in_every_byte_lane_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    out = Dropout(rate)(torch.ones(50_000, 8))
    assert (out == 0).float().mean(0).tolist() == pytest.approx([rate] * 8, abs=0.01)
    assert out.mean().item() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("causal", [False, True])
def test_lightweight_convolution_is_a_depthwise_convolution(causal):
    layer, x = LightweightConvolution(8, heads=2, kernel=7), torch.randn(3, 10, 8)
    channels = torch.nn.functional.pad(torch.nn.functional.glu(layer.gated(x)).mT, (6, 0) if causal else (3, 3))
    expected = torch.nn.functional.conv1d(channels, layer.kernels.softmax(2).repeat_interleave(4, 0), groups=8)
    mask = None if causal else torch.ones(3, 10, dtype=torch.bool)
    torch.testing.assert_close(layer(x, mask, State({})), layer.out(expected.mT))


@pytest.mark.parametrize("backbone", BACKBONES)
def test_a_new_model_does_not_predict_the_token_it_was_given(backbone):
    corpus = prepare(tiny(model__backbone=backbone, model__width=64))
    torch.manual_seed(0)
    model, batch = corpus.pipeline.model().eval(), corpus.examples("dev").batch(np.arange(20))
    repeats = (model(batch) @ model.embedding.table().T).argmax(2)[:, 1:] == batch.target[:, :-1]
    assert repeats[batch.target[:, 1:] != PAD].float().mean() < 0.1
