"""Small corpora on disk."""

import gzip

from semnmt_core.corpus.settings import DataSettings
from semnmt_core.corpus.text import load_text

DEV = {"dev.en": ["A held sentence."], "dev.de": ["Ein Satz."]}


def write(folder, files):
    """Write each of `files`, given as bytes, text or lines."""
    for name, content in files.items():
        if not isinstance(content, str | bytes):
            content = "".join(f"{line}\n" for line in content)
        content = content.encode() if isinstance(content, str) else content
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return folder


def load(folder, files=None, **settings):
    write(folder, files or {})
    return load_text(DataSettings.parse({"dir": str(folder), "source": "en", "target": "de", **settings}))


def pairs(split):
    return list(zip(split.sources(), split.targets(), strict=True))


def numbered(stem, numbers):
    """A corpus whose sentences and graphs each hold their row's number."""
    return {
        f"{stem}.en": [f"source {n}" for n in numbers],
        f"{stem}.de": [f"target {n}" for n in numbers],
        f"{stem}.amr": [f"# ::snt source {n}\n(n / n{n})\n" for n in numbers],
    }
