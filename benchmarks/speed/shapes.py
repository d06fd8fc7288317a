"""The models that are compared: our settings, and the fairseq flags that give the same shape and recipe."""

from typing import Any

from benchmarks.speed.bench import Bench
from semnmt_core import Settings
from semnmt_core.hardware import Hardware

SHAPES = {128: {"model.layers": 2, "model.ffn": 256}, 256: {"model.layers": 3, "model.ffn": 1024}}
PRECISIONS = tuple(dict.fromkeys([str(Hardware.choose("auto", "cpu").dtype).removeprefix("torch."), "float32"]))
"""Our default on this CPU, and then fairseq's number type if that is another."""

_SHARED = {
    "data": {"source": "en", "target": "de", "vocab_size": 8000},
    "model": {"heads": 4, "kernel": 3, "dropout": 0.1},
    # The rate rises for a fifth of the updates and then falls linearly, as in fairseq's tuned recipe.
    "train": {"optimizer": "adam", "batch_tokens": 1024, "schedule": "flat", "warmup": 0.2, "decay": 0.8},
}
_LIGHTCONV_KERNELS = [3, 7, 15, 31]


def multi30k(bench: Bench, backbone: str, width: int, changes: dict[str, Any]) -> Settings:
    chosen = {"data.dir": str(bench.data / "multi30k"), "model.backbone": backbone, "model.width": width}
    return Settings.parse(_SHARED).replace({**chosen, **SHAPES[width], "train.validations": 1, **changes})


def fairseq_flags(settings: Settings) -> list[str]:
    train = settings.train
    flags = f"""
        {_architecture(settings)} --dropout {settings.model.dropout} --seed {train.seed}
        --optimizer adam --adam-betas (0.9,{train.adam_beta2}) --clip-norm {train.clip_norm}
        --criterion label_smoothed_cross_entropy --label-smoothing {train.label_smoothing}
        --lr {train.lr} --lr-scheduler polynomial_decay --warmup-updates {round(train.warmup * train.max_updates)}
        --total-num-update {train.max_updates} --max-update {train.max_updates} --max-tokens {train.batch_tokens}
    """
    return flags.split()


def _architecture(settings: Settings) -> str:
    model = settings.model
    width, layers = model.width, model.layers

    def both(*flags: str) -> str:
        return " ".join(f"--{side}-{flag}" for side in ("encoder", "decoder") for flag in flags)

    embeddings, out = both(f"embed-dim {width}"), f"--decoder-out-embed-dim {width}"
    tied = f"{embeddings} {both(f'layers {layers}')} --share-all-embeddings"
    blocks = both(f"ffn-embed-dim {model.ffn}", f"attention-heads {model.heads}", "normalize-before")
    kernels = ",".join(map(str, _LIGHTCONV_KERNELS[:layers]))
    return {
        "lstm": f"--arch lstm {tied} {out}",
        "bilstm": f"--arch lstm {tied} {out} --encoder-bidirectional --encoder-hidden-size {width // 2}",
        # fconv cannot tie its source embeddings. Its positions are learnt, so it is spared rows that no sentence has.
        "convs2s": f"--arch fconv {embeddings} {out} {both(f'layers [({width},{model.kernel})]*{layers}')}"
        " --share-input-output-embed --max-source-positions 128 --max-target-positions 128",
        "lightconv": f"--arch lightconv {tied} {blocks} --input-dropout 0 "
        + both("conv-type lightweight", f"kernel-size-list [{kernels}]"),
        "transformer": f"--arch transformer {tied} {blocks}",
    }[model.backbone]
