"""One model, trained in this process, with no search, Ray or MLflow."""

import json
import shutil
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

import semnmt_core as core
from sweeps.compatibility import changed_corpus, changed_settings
from sweeps.engines.checks import check_arm
from sweeps.engines.engine import Trainer
from sweeps.results import spent
from sweeps.spec import Spec
from sweeps.store import encode_lines, write_whole
from sweeps.tables import LABELS, SYNTHETIC, describe

_SCORES = "scores.json"


def train_model(spec: Spec, arm: str, out: Path) -> None:
    """Train into `out`. Until it is done, its checkpoint is in `OUT.training` beside it."""
    space, out = spec.spaces[arm], out.resolve()
    work = out.with_name(f"{out.name}.training")
    if out.exists() and not (out.is_dir() and ((out / _SCORES).exists() or work.exists() or not any(out.iterdir()))):
        raise core.InputError("exists, and is not from `semnmt train`; choose another --out", out)
    settings = spec.example(arm)
    # A searched key keeps its fixed value or default, unless that is invalid or leaves the arm's knowledge off.
    if space.valid({}) and space.settings({}).knowledge().keys() == settings.knowledge().keys():
        settings = space.settings({})
    if space.dimensions:
        print(f"Arm {arm}, with no search: {describe({key: settings.flat().get(key) for key in space.dimensions})}")
    corpus = core.prepare(settings)
    recipe = {"arm": arm, "settings": core.shareable(settings.flat()), "corpus": corpus.fingerprint()}
    if not _holds(out / _SCORES, recipe):
        check_arm(arm, settings)
        work.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(work / "lock", timeout=0):
                _train(settings.trainer(corpus), corpus, recipe, work, out)
        except Timeout:
            raise core.InputError("another command is training this model", out) from None
        except core.DivergedError:
            shutil.rmtree(work)
            raise
        shutil.rmtree(work)
    result = json.loads((out / _SCORES).read_bytes())
    print(f"Dev scores with beam {settings.decode.beam}:")
    for metric, value in result["dev"].items():
        print(f"  {LABELS.get(metric, metric):<14} {value:6.2f}  {result['signatures'][metric]}")
    print(*[SYNTHETIC] * corpus.text.synthetic, f"Model: {out}", sep="\n")


def _holds(record: Path, recipe: dict[str, Any]) -> bool:
    """Whether `record` exists. If it is of another model, that model is not overwritten."""
    if not record.exists():
        return False
    try:
        earlier = json.loads(record.read_bytes())
        changes = list(changed_settings(earlier["settings"], recipe["settings"]))
        changes = changes or list(changed_corpus(earlier["corpus"], recipe["corpus"], recipe["arm"]))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise core.InputError("is not from `semnmt train`; choose another --out", record) from None
    if difference := "; ".join(changes):
        raise core.InputError(f"holds another model ({difference}); delete it, or choose another --out", record.parent)
    return True


def _train(trainer: Trainer, corpus: "core.Corpus", recipe: dict[str, Any], work: Path, out: Path) -> None:
    checkpoint = work / "checkpoint"
    if checkpoint.exists() and _holds(work / "recipe.json", recipe):
        try:
            trainer.restore(checkpoint.read_bytes())
            print(f"Continuing from update {trainer.updates}")
        except core.SemnmtError:
            print("The checkpoint is damaged, so training starts again")
    write_whole(work / "recipe.json", json.dumps(recipe).encode())
    print(f"Training {trainer.parameters:,} parameters on {len(corpus.text.splits['train']):,} rows", flush=True)
    while not trainer.finished:
        point = trainer.advance()
        write_whole(checkpoint, trainer.checkpoint())
        print(
            f"{spent(recipe['settings'], point.updates, point.seconds):4.0%}  update {point.updates}, "
            f"{point.seconds:.0f} s: dev loss {point.metrics['dev_loss']:.3f}, "
            f"greedy BLEU {point.metrics['dev_bleu']:.1f}",
            flush=True,
        )
    hypotheses = trainer.translate("dev").hypotheses
    scores = corpus.score("dev", hypotheses)
    trainer.export(out)
    write_whole(out / "dev.txt", encode_lines(hypotheses))
    result = {"dev": scores.values, "signatures": scores.signatures, "synthetic": corpus.text.synthetic}
    write_whole(out / _SCORES, json.dumps(result | {"updates": trainer.updates, **recipe}, indent=2).encode())
