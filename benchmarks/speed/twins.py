"""Whether speed costs quality: each backbone and its fairseq twin, after equal updates of Adam."""

from pathlib import Path

from benchmarks.speed.bench import Bench
from benchmarks.speed.fairseq import CHECKPOINT, Fairseq, dev_bleu, parameters
from benchmarks.speed.shapes import fairseq_flags, multi30k
from benchmarks.speed.table import Table, verdict
from semnmt_core import Settings, Trainer, load, prepare
from semnmt_core.corpus.cache import key_of

WIDTH, UPDATES, QUICK_UPDATES = 128, 600, 10
TOLERANCE = 1.0
WEAK_BLEU = 10.0
FAIRSEQ_RATES = {"lstm": 1e-2, "bilstm": 1e-2, "convs2s": 5e-3, "lightconv": 5e-3, "transformer": 5e-3}
OUR_RATES = {"lstm": 1e-2, "bilstm": 1e-2, "convs2s": 5e-3, "lightconv": 5e-3, "transformer": 5e-3}
_LOG = "train.log"


class Twins:
    """One backbone's two trained models, which are kept for the next run."""

    def __init__(self, bench: Bench, backbone: str) -> None:
        self._bench, self._backbone = bench, backbone
        self.corpus = prepare(self._settings(OUR_RATES))
        self.fairseq = Fairseq(bench, self.corpus)

    def theirs(self) -> Path:
        """The folder of fairseq's model. It is trained once for each set of flags."""
        flags = fairseq_flags(self._settings(FAIRSEQ_RATES))
        if "lstm" in flags:
            # Tied, it spends half of these updates on word frequencies alone.
            flags.remove("--share-all-embeddings")
        folder = self.fairseq.folder / f"{self._backbone}-{key_of(flags)}"
        if not (folder / _LOG).exists() or not (folder / CHECKPOINT).exists():
            (folder / _LOG).write_text(self.fairseq.train(flags, folder).output)
        return folder

    def ours(self, anew: bool = False) -> Path:
        folder = self._bench.out / "twins" / self._backbone
        if anew or not folder.exists():
            trainer = Trainer(self.corpus, "cpu")
            while not trainer.finished:
                trainer.advance()
            trainer.export(folder)
        return folder

    def _settings(self, rates: dict[str, float]) -> Settings:
        updates = QUICK_UPDATES if self._bench.quick else UPDATES
        recipe = {"train.max_updates": updates, "train.lr": rates[self._backbone]}
        return multi30k(self._bench, self._backbone, WIDTH, recipe)


def measure(bench: Bench) -> Table:
    table = Table("Dev BLEU of twins")
    for backbone in bench.backbones:
        twins = Twins(bench, backbone)
        theirs, ours = twins.theirs(), load(twins.ours(anew=True), "cpu")
        their_bleu = twins.fairseq.greedy_bleu(theirs)
        our_bleu = dev_bleu(twins.corpus, ours.translate(twins.corpus.text.splits["dev"].sources(), beam=1))
        table.add(
            {
                "Backbone": backbone,
                "fairseq parameters": parameters((theirs / _LOG).read_text()),
                "semnmt parameters": ours.model.size(),
                "fairseq rate": str(FAIRSEQ_RATES[backbone]),
                "semnmt rate": str(OUR_RATES[backbone]),
                "fairseq BLEU": their_bleu,
                "semnmt BLEU": our_bleu,
                "Difference": our_bleu - their_bleu,
                f"At least -{TOLERANCE:g}": verdict(our_bleu >= their_bleu - TOLERANCE),
            }
        )
        if their_bleu < WEAK_BLEU:
            table.notes.append(f"**fairseq's {backbone} has barely begun to translate**, so matching it shows little.")
    model, train = twins.corpus.settings.model, twins.corpus.settings.train
    table.notes.append(
        f"Multi30k, {model.layers}+{model.layers} layers of width {WIDTH}, dropout {model.dropout}, {train.max_updates}"
        f" updates of {train.batch_tokens:,} tokens, warm-up and then linear decay, one seed. Greedy sacreBLEU of"
        " detokenised text. fairseq's LSTMs learn faster with untied embeddings, so here they have them."
    )
    return table
