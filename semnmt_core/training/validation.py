"""The cheap scores of each validation."""

from collections.abc import Sequence

import torch

from semnmt_core.corpus.prepared import Corpus
from semnmt_core.decoding.translator import Translator
from semnmt_core.training.loss import negative_log_likelihood


def validate(corpus: Corpus, translator: Translator) -> dict[str, float]:
    """The `dev_metrics` of the translator's model."""
    model, hardware = translator.model.eval(), translator.hardware
    examples = corpus.examples("dev")
    loss = torch.zeros((), device=hardware.device)
    with torch.no_grad(), hardware.autocast():
        for rows in examples.by_source_length(corpus.settings.train.batch_tokens):
            batch = examples.batch(rows).to(hardware.device)
            loss += negative_log_likelihood(model(batch), model.embedding.table(), batch.target)
    lines = translator.search(examples, settings=corpus.settings.decode.for_validation())
    hypotheses = [corpus.pipeline.restore(line) for line in lines]
    return dev_metrics(corpus, loss.item(), len(examples.target.values) + len(examples), hypotheses)


def dev_metrics(corpus: Corpus, loss: float, tokens: int, hypotheses: Sequence[str]) -> dict[str, float]:
    """Dev's summed `loss` in nats a token and a character (which no vocabulary changes), and greedy BLEU and chrF."""
    characters = sum(len(line) + 1 for line in corpus.text.splits["dev"].targets())
    scores = corpus.score("dev", hypotheses, ("bleu", "chrf"))
    return {
        "dev_loss": loss / tokens,
        "dev_loss_per_char": loss / characters,
        **{f"dev_{name}": value for name, value in scores.values.items()},
    }
