"""What `fetch` can download."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Download:
    """One gzipped file or archive, with its digest where one is known."""

    url: str
    saved_as: str = ""
    """The name of a gzipped file once unpacked, or the split that an archive holds."""
    sha256: str | None = None
    git_blob: str | None = None

    @property
    def file_name(self) -> str:
        return self.url.rpartition("/")[2]


@dataclass(frozen=True)
class Resource:
    """A corpus in `languages`, or a model if there are none."""

    credit: str
    licence: str
    downloads: tuple[Download, ...]
    languages: tuple[str, ...] = ()


_IWSLT = "https://github.com/stefan-it/nmt-en-vi/raw/93193ddf269449c98495e3455b2bb261b4851234/data/"
_MULTI30K = "https://github.com/multi30k/dataset/raw/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/"
_AMRLIB = "https://github.com/bjascob/amrlib-models/releases/download/"

CATALOGUE = {
    "iwslt15-en-vi": Resource(
        "IWSLT 2015 English-Vietnamese TED talks (WIT3, Cettolo et al. 2012), as prepared by Luong and Manning (2015)",
        "CC BY-NC-ND 3.0",
        (
            Download(_IWSLT + "train-en-vi.tgz", "train", git_blob="76ce2671526e0b05a9422020820e656b6e2a1472"),
            Download(
                _IWSLT + "dev-2012-en-vi.tgz", "dev", "04a0b7ce677cea8ad9dac65bca9492db8183dcfefa458f820597dc46d7486dad"
            ),
            Download(
                _IWSLT + "test-2013-en-vi.tgz",
                "test",
                "0bbf7cc1ddc4bed68946b005edf9471478445e7994586a277ad4a4b0bb24caa4",
            ),
        ),
        ("en", "vi"),
    ),
    "multi30k": Resource(
        "Multi30k English-German image descriptions (Elliott et al. 2016), with the 2016 test set",
        "for research use",
        tuple(
            Download(f"{_MULTI30K}{published}.gz", saved_as, sha256)
            for published, saved_as, sha256 in (
                ("train.en", "train.en", "d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f"),
                ("train.de", "train.de", "726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6"),
                ("val.en", "dev.en", "14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28"),
                ("val.de", "dev.de", "f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a"),
                ("test_2016_flickr.en", "test.en", "611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9"),
                ("test_2016_flickr.de", "test.de", "9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8"),
            )
        ),
        ("en", "de"),
    ),
    "amrlib-parser": Resource(
        "amrlib's parse_xfm_bart_base 0.1.0 AMR parser for English (bjascob/amrlib-models), 492 MB",
        "trained on LDC data; do not redistribute",
        (Download(_AMRLIB + "parse_xfm_bart_base-v0_1_0/model_parse_xfm_bart_base-v0_1_0.tar.gz"),),
    ),
}
