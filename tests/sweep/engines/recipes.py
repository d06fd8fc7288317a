"""Tiny fairseq recipes, and a plug-in, that the tests share."""

import pytest

from semnmt_core import InputError, prepare
from sweeps.engines.fairseq.process import interpreter
from tests.sweep.sweeping import spec_of

BUDGET = """
data: {dir: demo, source: en, target: vi, vocab_size: 600, max_rows: 60}
train: {max_updates: 12, batch_tokens: 256, validations: 3}
decode: {beam: 2, length_slack: 0.2}
"""
SHAPE = (
    "{arch: transformer, optimizer: adam, lr: 0.01, dropout: 0.1, share_all_embeddings: true, "
    "encoder_layers: 1, encoder_embed_dim: 16, encoder_ffn_embed_dim: 32, encoder_attention_heads: 2, "
    "decoder_layers: 1, decoder_attention_heads: 2}"
)
ALONE = f"{BUDGET}engine: fairseq\nfairseq: {SHAPE}\n"
BESIDE_OURS = f"""{BUDGET}
model: {{width: 16, layers: 1, ffn: 32, heads: 2}}
space:
  train.lr: [0.01, 0.02]
  model.backbone: [lstm, transformer]
arms:
  theirs:
    engine: fairseq
    fairseq: {SHAPE}
    space: {{fairseq.lr: [0.01, 0.02]}}
  ours: {{}}
search: {{trials: 2}}
confirm: {{seeds: 2}}
"""
PLUGIN = """
from fairseq.models import register_model_architecture
from fairseq.models.transformer import base_architecture


@register_model_architecture("transformer", "plugged")
def plugged(args):
    args.encoder_normalize_before = getattr(args, "encoder_normalize_before", True)
    base_architecture(args)
"""


def _absence():
    try:
        interpreter()
    except InputError as error:
        return str(error)
    return ""


needs_fairseq = pytest.mark.skipif(bool(_absence()), reason=_absence())


def settings_of(folder, *sets, text=ALONE):
    spec = spec_of(folder, text, *sets)
    return spec.example(spec.baseline)


def trainer_of(folder, *sets, text=ALONE):
    settings = settings_of(folder, *sets, text=text)
    return settings.trainer(prepare(settings), "cpu")


def to_the_end(trainer):
    points = []
    while not trainer.finished:
        points.append(trainer.advance())
    return points


def write_plugin(folder):
    (folder / "my code" / "plugin").mkdir(parents=True)
    (folder / "my code" / "plugin" / "__init__.py").write_text(PLUGIN)
    return folder / "my code" / "plugin"
