"""What must hold for every backbone with every knowledge source.

A source's test module subclasses `Contract` as `Test...` and overrides the `changes` fixture.
"""

import numpy as np
import pytest
import torch

from semnmt_core import Trainer, load, prepare
from semnmt_core.corpus.subwords import END, PAD
from semnmt_core.training.loss import smoothed_loss
from tests.core.toys import BACKBONES, tiny

CLOSE = {"atol": 2e-4, "rtol": 1e-3}


@pytest.mark.parametrize("backbone", BACKBONES, scope="class")
class Contract:
    @pytest.fixture(scope="class")
    @classmethod
    def changes(cls):
        """Dotted settings that turn the source on."""
        return {}

    @pytest.fixture(scope="class")
    @classmethod
    def trainer(cls, backbone, changes):
        trainer = Trainer(prepare(tiny(model__backbone=backbone).replace(changes)), "cpu")
        # Weights that start at zero would hide whatever lies behind them.
        with torch.no_grad():
            for parameter in trainer.model.parameters():
                parameter += 0.05 * torch.randn_like(parameter)
        return trainer

    @pytest.fixture
    def examples(self, trainer):
        return trainer.corpus.examples("dev")

    @pytest.fixture
    def rows(self, examples):
        """Sentences of very different lengths."""
        order = np.argsort(examples.source.lengths)
        return order[[0, -1, len(order) // 2, 1]]

    def annotation_files(self, corpus):
        """The files that `translate` needs for the dev split, by suffix."""
        return {}

    @torch.no_grad()
    def test_padding_changes_nothing(self, trainer, examples, rows):
        model = trainer.model.eval()
        together = model(examples.batch(rows))
        for place in range(len(rows)):
            (alone,) = model(examples.batch(rows[place : place + 1]))
            torch.testing.assert_close(together[place, : len(alone)], alone, **CLOSE)

    @torch.no_grad()
    def test_steps_equal_the_full_pass_as_the_beam_moves(self, trainer, examples, rows):
        model, batch = trainer.model.eval(), examples.batch(rows)
        full, state = model(batch), model.encode(batch)
        inputs = torch.nn.functional.pad(batch.target, (1, 0), value=END)
        alive = torch.arange(len(rows))
        for step in range(batch.target.size(1)):
            torch.testing.assert_close(
                model.decode(inputs[alive, step : step + 1], state)[:, 0], full[alive, step], **CLOSE
            )
            if step < 2:
                # First each sentence gets two hypotheses; then the first sentence is dropped.
                kept = torch.arange(2, len(alive)) if step else torch.arange(len(rows)).repeat_interleave(2)
                state.select(kept, torch.arange(1, len(rows)) if step else None)
                alive = alive[kept]

    def test_every_parameter_gets_a_gradient(self, trainer):
        model, batch = trainer.model.train(), trainer.corpus.examples("train").batch(np.arange(32))
        torch.manual_seed(0)
        untouched = {name for name, parameter in model.named_parameters() if parameter.requires_grad}
        # Drop-net leaves a branch out of some passes.
        for _ in range(12):
            loss = smoothed_loss(model(batch), model.embedding.weight, batch.target, 0.1)
            (loss + sum(model.auxiliary_losses(batch))).backward()
            gradients = {
                name: parameter.grad for name, parameter in model.named_parameters() if parameter.grad is not None
            }
            assert all(gradient.isfinite().all() for gradient in gradients.values())
            untouched -= {name for name, gradient in gradients.items() if gradient.any()}
            model.zero_grad()
            if not untouched:
                break
        assert not untouched

    def test_bfloat16_is_near_float32(self, trainer, examples, rows):
        model, batch = trainer.model.eval(), examples.batch(rows)
        losses = []
        for enabled in (False, True):
            with torch.autocast("cpu", torch.bfloat16, enabled=enabled):
                loss = smoothed_loss(model(batch), model.embedding.weight, batch.target, 0.1)
                losses.append(loss / (batch.target != PAD).sum())
                extra = sum(model.auxiliary_losses(batch))
        (losses[1] + extra).backward()
        model.zero_grad()
        assert losses[1].item() == pytest.approx(losses[0].item(), rel=0.02)

    @torch.no_grad()
    def test_a_saved_model_reads_raw_text_as_training_did(self, trainer, examples, rows, tmp_path):
        trainer.export(tmp_path / "model")
        loaded = load(tmp_path / "model", "cpu")
        corpus = trainer.corpus
        raw = loaded.pipeline.read(corpus.text.splits["dev"].sources(), self.annotation_files(corpus))
        batch, raw_batch = examples.batch(rows), raw.batch(rows)
        expected = trainer.model.eval()(batch)
        inputs = torch.nn.functional.pad(batch.target[:, :-1], (1, 0), value=END)
        torch.testing.assert_close(
            loaded.model.eval().decode(inputs, loaded.model.encode(raw_batch)), expected, **CLOSE
        )
