"""The synthetic demo corpus: sentences in five languages, sampled from one seeded grammar, with exact annotations."""

from pathlib import Path

from semnmt_core.corpus.cache import file_digest, key_of, stage


def demo_folder() -> Path:
    """The folder that holds the corpus. It is generated on first use, and again whenever the grammar changes."""
    grammar = sorted(path for path in Path(__file__).parent.iterdir() if path.suffix in (".py", ".csv"))
    return stage("demo", key_of(*map(file_digest, grammar)), _build)


def _build(folder: Path) -> None:
    # Imported here so that finding the cached folder does not load the grammar.
    from semnmt_core.corpus.demo.files import write_corpus

    write_corpus(folder)
