"""The `fairseq` section: an interpreter, and any flag that the sweep does not have to control."""

import math
import os
import re
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, model_validator

from semnmt_core import Location, Section, SettingError

PREFIX = "fairseq."

_REFUSED = {
    "max_update|max_epoch|stop_min_lr": "the budget is train.max_updates",
    "stop_time_hours": "the budget in time is train.max_seconds",
    "seed": "set train.seed; confirmation trials get their own",
    "patience": "set train.patience",
    "beam": "set decode.beam",
    "lenpen": "set decode.length_penalty",
    "data|(source|target)_lang|(train|valid|gen)_subset|combine_val.*|dataset_impl|bpe|tokenizer": (
        "the corpus and its subwords come from `data`"
    ),
    "save_.*|no_save.*|no_(epoch|last)_checkpoints|keep_(interval|last|best)_.*|checkpoint_(suffix|shard_count)"
    "|write_checkpoints_asynchronously|(maximize_)?best_checkpoint_metric": "the sweep keeps the checkpoints",
    "restore_file|continue_once|finetune_from_model|reset_(dataloader|lr_scheduler|meters|optimizer)"
    "|optimizer_overrides|ema_seed_model|pretrained_(xlm_)?checkpoint|lm_path": (
        "a sweep loads only the checkpoints that it made"
    ),
    "validate_.*|disable_validation|max_valid_steps|nval|eval_(tokenized_)?bleu.*|scoring|sacrebleu": (
        "the sweep scores dev itself, train.validations times"
    ),
    "nbest|score_reference|prefix_size|constraints|replace_unk|print_(alignment|step)": (
        "the sweep scores one plain translation of each sentence"
    ),
    "cpu|tpu|device_id|local_rank|distributed_.*|nprocs_per_node|ddp_.*|model_parallel_size|pipeline_.*|use_bmuf": (
        "a trial has one device, which `resources` decides"
    ),
    "log_file|tensorboard_logdir|wandb_project|aim_.*|azureml_logging": "the sweep is tracked in MLflow",
    "help|profile|suppress_crashes|quantization_config_path": "it needs the fairseq-train command itself",
}
_PATH = re.compile(r".*_(dir|path|file)")
# fairseq hands some values to `eval`, and a model folder from elsewhere must not run code that way.
_CODE = re.compile(r"""[\w)\]}'".]\s*\(|(for|lambda)\b.*(:|in\b)|\\""")


class FairseqSettings(Section):
    """Any other key is a flag of fairseq's, such as `arch`, `lr` or `user_dir`."""

    model_config = ConfigDict(extra="allow")

    python: Location | None = None
    """An interpreter that has fairseq. By default `$SEMNMT_FAIRSEQ_PYTHON`, or else the one from `make fairseq`."""

    def flags(self) -> dict[str, Any]:
        return {name: value for name, value in (self.model_extra or {}).items() if value is not None}

    def missing(self) -> list[str]:
        """The flags that have no default in fairseq, and are not given."""
        return [PREFIX + name for name in ("arch", "optimizer") if name not in self.flags()]

    @model_validator(mode="after")
    def _flags_are_allowed(self) -> Self:
        for name, value in self.flags().items():
            coerce_flag(PREFIX + name, value)
        return self


def coerce_flag(key: str, value: Any, base: Path | None = None) -> Any:
    """Check what can be checked without fairseq. A path that exists under `base` becomes absolute."""
    name = key.removeprefix(PREFIX)
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise SettingError(key, "is not the name of a flag")
    for pattern, reason in _REFUSED.items():
        if re.fullmatch(pattern, name):
            raise SettingError(key, f"cannot be set: {reason}")
    if isinstance(value, str) and _PATH.fullmatch(name) and value.isprintable():
        path = base and base.absolute() / Path(value).expanduser()
        return os.path.normpath(path) if path and path.exists() else value
    if value is not None and not _plain(value):
        raise SettingError(key, f"should be a number, a boolean, a list or text with no code in it, not {value!r}")
    return value


def _plain(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_plain, value))
    if isinstance(value, str):
        return len(value) <= 1000 and value.isprintable() and not _CODE.search(value)
    return isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
