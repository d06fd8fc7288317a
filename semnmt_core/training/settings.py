"""The `train` section."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from semnmt_core.section import Section


class TrainSettings(Section):
    max_updates: PositiveInt = 2000
    """The budget in updates."""
    max_seconds: float | None = Field(None, gt=0)
    """A budget in seconds of training and validation. The schedule follows whichever budget runs out first."""
    batch_tokens: PositiveInt = 1536
    """The most tokens in a batch on either side, padding included."""
    accumulate: PositiveInt = 1
    """Batches in one update."""
    optimizer: Literal["adam", "muon", "sgd"] = "muon"
    """`muon` orthogonalises the updates of hidden matrices, and leaves other weights to Adam."""
    lr: float = Field(3e-3, gt=0)
    """The peak learning rate."""
    muon_lr_scale: float = Field(1.5, gt=0)
    """Muon's rate as a multiple of `lr`."""
    adam_beta2: float = Field(0.98, gt=0, lt=1)
    """The decay of Adam's second moment. The first moment's is 0.9, and epsilon is 1e-9."""
    weight_decay: float = Field(0.0, ge=0)
    """Decoupled weight decay of matrices."""
    schedule: Literal["flat", "noam"] = "flat"
    """Between warm-up and decay the rate is flat, or falls with the inverse square root of the update."""
    warmup: float = Field(0.1, ge=0, le=1)
    """The share of the budget over which the rate rises to `lr`."""
    decay: float = Field(0.5, ge=0, le=1)
    """The share of the budget over which the rate falls to zero at the end."""
    plateau_factor: float = Field(1.0, gt=0, le=1)
    """What the rate is multiplied by on each plateau."""
    plateau_patience: PositiveInt = 3
    """A plateau is this many validations with no better dev loss or BLEU."""
    average: Literal["none", "moving", "checkpoints"] = "none"
    """Validate, translate and export a moving average of the weights, or their mean over the last validations."""
    average_decay: float = Field(0.998, gt=0, lt=1)
    """The share of the moving average that outlasts an update. It is lower early on, so the start is soon forgotten."""
    average_last: int = Field(5, ge=2, le=100)
    """How many validations' weights `checkpoints` averages. Each is held in memory and in the checkpoint."""
    bpe_dropout: float = Field(0.0, ge=0, le=1)
    """BPE-dropout: the chance of skipping a merge when both sides are cut afresh for each epoch."""
    label_smoothing: float = Field(0.1, ge=0, lt=1)
    """The probability spread evenly over the vocabulary."""
    clip_norm: float = Field(1.0, ge=0)
    """The largest gradient norm; 0 turns clipping off."""
    validations: PositiveInt = 10
    """How many times the dev split is scored, evenly over the budget."""
    patience: NonNegativeInt = 5
    """Validations with no better dev loss or BLEU before the decay starts early; 0 turns this off."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """`auto` is bfloat16 where the GPU or CPU has instructions for it. Weights stay float32."""
    compile: bool = False
    """Pad batches to a few static shapes and run steps through `torch.compile`. Not yet run on a GPU."""
    seed: int = Field(1, ge=0, lt=2**32)
    """Decides the starting weights, the order of batches and dropout."""
