"""The cheap scores of each validation."""

import torch

from semnmt_core.corpus.prepared import Corpus
from semnmt_core.decoding.translator import Translator
from semnmt_core.training.loss import negative_log_likelihood


def validate(corpus: Corpus, translator: Translator) -> dict[str, float]:
    """Dev loss in nats a token and a character (which no vocabulary changes), and greedy BLEU and chrF."""
    model, hardware = translator.model.eval(), translator.hardware
    examples = corpus.examples("dev")
    loss = torch.zeros((), device=hardware.device)
    with torch.no_grad(), hardware.autocast():
        for rows in examples.by_source_length(corpus.settings.train.batch_tokens):
            batch = examples.batch(rows).to(hardware.device)
            loss += negative_log_likelihood(model(batch), model.embedding.weight, batch.target)
    characters = sum(len(line) + 1 for line in corpus.text.splits["dev"].targets())
    hypotheses = [corpus.pipeline.restore(line) for line in translator.search(examples, beam=1)]
    scores = corpus.score("dev", hypotheses, ("bleu", "chrf"))
    return {
        "dev_loss": loss.item() / (len(examples.target.values) + len(examples)),
        "dev_loss_per_char": loss.item() / characters,
        **{f"dev_{name}": value for name, value in scores.values.items()},
    }
