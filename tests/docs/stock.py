"""What the pages suppose that their reader has."""

import shutil

from semnmt_core.corpus.demo import demo_folder


def stock(folder, default_sweep):
    """`default_sweep` is copied to runs/amr."""
    demo = demo_folder()
    shutil.copytree(default_sweep, folder / "runs/amr")
    (folder / "DIR").mkdir()
    for split in ("train", "dev", "test"):
        for own, theirs in {"en": "en", "vi": "vi", "de": "es", "amr": "amr"}.items():
            shutil.copyfile(demo / f"{split}.{theirs}", folder / f"DIR/{split}.{own}")
    for name, original in {
        "news.en": "dev.en",
        "news.amr": "dev.amr",
        "out.de": "dev.es",
        "test.de": "test.es",
    }.items():
        shutil.copyfile(demo / original, folder / name)
    rows = zip(*((demo / f"train.{code}").read_text("utf-8").splitlines()[:200] for code in ("en", "zh")), strict=True)
    (folder / "tatoeba").mkdir()
    (folder / "tatoeba/cmn.tsv").write_text("".join(f"{en}\t{zh}\tCC-BY\n" for en, zh in rows), "utf-8")
    return folder
