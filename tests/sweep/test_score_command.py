import json
import unicodedata

import pytest

from semnmt_core import Scorer
from sweeps.cli import main

HYPOTHESES = ["Tôi thích đọc sách mỗi ngày .", "Anh ấy ở nhà", ""]
REFERENCES = [
    ["Tôi thích đọc sách mỗi tối .", "Anh ấy đang ở nhà .", "Vâng"],
    ["Tôi đọc sách mỗi ngày .", "Ở nhà", "Ừ"],
]


@pytest.fixture
def score(tmp_path, capsys):
    def run(hypotheses, *references, options=("--json",)):
        arguments = ["score", "--lang", "vi", *options]
        for index, text in enumerate((hypotheses, *references)):
            path = tmp_path / f"{index}.txt"
            path.write_bytes(text.encode())
            arguments += ["--ref" if index else "--hyp", str(path)]
        return main(arguments), *capsys.readouterr()

    return run


def text(lines):
    return "".join(f"{line}\n" for line in lines)


def test_it_gives_the_scorers_values_against_several_references(score):
    code, out, _ = score(text(HYPOTHESES), *map(text, REFERENCES), options=("--json", "--tokenised"))
    expected = Scorer("vi", tokenised=True).score(HYPOTHESES, REFERENCES)
    assert (code, json.loads(out)) == (0, {**expected.values, "signatures": expected.signatures})


def test_a_file_as_an_editor_saves_it_scores_the_same(score):
    resaved = "\ufeff" + unicodedata.normalize("NFD", text(REFERENCES[0])).replace("\n", "\r\n") + "\r\n\r\n"
    assert score(text(HYPOTHESES), resaved)[:2] == score(text(HYPOTHESES), text(REFERENCES[0]))[:2]


@pytest.mark.parametrize(
    ("hypotheses", "reference", "options", "message"),
    [
        ("a\nb\n", "a\nb\nc\n", (), "0.txt: has 2 lines, but"),
        ("a\nb\nc\n", "a\nb", (), "1.txt: has 2 lines, but"),
        ("", "", (), "has no text"),
        ("a", "a", ("--encoding", "nonsense"), "not a text encoding"),
    ],
)
def test_bad_input_is_named(score, hypotheses, reference, options, message):
    code, out, err = score(hypotheses, reference, options=options)
    assert (code, out) == (2, "") and message in err
