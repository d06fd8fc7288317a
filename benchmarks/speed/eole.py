"""Eole's Transformer, trained by its own command on the tokens that fairseq reads."""

import json
import re

from benchmarks.speed.bench import peers_python
from benchmarks.speed.fairseq import Fairseq
from benchmarks.speed.steps import STRIDE
from semnmt_core import Settings

_TYPES = {"float32": "fp32", "bfloat16": "bf16"}


def training(data: Fairseq, settings: Settings, precision: str) -> list[object]:
    python, model, train = peers_python("Eole"), settings.model, settings.train
    folder = data.folder / "eole"
    folder.mkdir(exist_ok=True)
    paths = {"path_src": str(data.pieces("train", "source")), "path_tgt": str(data.pieces("train", "target"))}
    config = {
        "data": {"corpus_1": paths},
        "src_vocab": str(data.binary / "dict.source.txt"),
        "share_vocab": True,
        "seed": train.seed,
        "report_every": STRIDE,
        "model": {
            "architecture": "transformer",
            "hidden_size": model.width,
            "layers": model.layers,
            "heads": model.heads,
            "transformer_ff": model.ffn,
            "share_embeddings": True,
            "share_decoder_embeddings": True,
            "embeddings": {"word_vec_size": model.width, "position_encoding_type": "SinusoidalInterleaved"},
        },
        "training": {
            "model_path": str(folder / "unsaved"),
            "compute_dtype": _TYPES[precision],
            "num_workers": 0,
            "bucket_size": len(data.corpus.text.splits["train"]),
            "batch_type": "tokens",
            "normalization": "tokens",
            "batch_size": train.batch_tokens,
            "batch_size_multiple": 8,
            "optim": "adam",
            "adam_beta2": train.adam_beta2,
            "learning_rate": train.lr,
            "max_grad_norm": train.clip_norm,
            "label_smoothing": train.label_smoothing,
            "dropout": [model.dropout],
            "attention_dropout": [0.0],
            "param_init_method": "xavier_uniform",
            "log_attention_entropy": False,
        },
    }
    # JSON is YAML.
    path = folder / f"{precision}.yaml"
    path.write_text(json.dumps(config))
    return [python, "-m", "eole.bin.main", "train", "--config", path]


def tokens_an_update(line: str) -> float | None:
    found = re.search(r"bsz: *\d+/ *(\d+)/", line)
    return float(found[1]) if found else None
