import io
import os
import select
import signal
import subprocess
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semnmt_core import InputError, Translator, load
from sweeps import streaming
from sweeps.cli import main
from sweeps.streaming import ReadyRuns, full_runs
from tests.core.toys import tiny, trained, write_graph_task

LINES = ["ab cd ef", "", "gh ij kl", "mn op qr", " ", "st uv wx", "ab ef ij", ""]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    task = write_graph_task(folder / "task")
    trained(tiny(data__dir=str(task), train__max_updates=30, train__lr=0.03)).export(folder / "model")
    return folder / "model"


@pytest.fixture
def short_runs(monkeypatch):
    monkeypatch.setattr(streaming, "MAX_LINES", 3)


@given(st.lists(st.text("ab ", max_size=9), max_size=30), st.sampled_from([full_runs, ReadyRuns]))
def test_runs_are_bounded_and_hold_every_line_in_order(lines, cut):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streaming, "MAX_LINES", 4)
        patch.setattr(streaming, "MAX_CHARACTERS", 12)
        runs = list(cut(lines))
    assert [line for run in runs for line in run] == lines
    assert all(0 < len(run) <= 4 and len("".join(run[:-1])) < 12 for run in runs)


def test_plentiful_input_is_read_one_run_ahead_and_a_fault_comes_after_its_lines(short_runs):
    read, ahead = [], threading.Event()

    def lines():
        for number in range(9):
            read.append(number)
            if number == 3:
                ahead.set()
            yield str(number)
        raise InputError("broken")

    runs = iter(ReadyRuns(lines()))
    assert ahead.wait(30) and read == [0, 1, 2, 3]
    seen = next(runs)
    assert seen == ["0", "1", "2"]
    with pytest.raises(InputError, match="broken"):
        for run in runs:
            seen += run
    assert seen == list("012345678")


def test_a_typed_line_is_answered_at_once_and_ctrl_c_ends_the_wait(model):
    with subprocess.Popen(
        [sys.executable, "-m", "sweeps.cli", "translate", model],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
    ) as process:
        for line in LINES[:3]:
            process.stdin.write(f"{line}\r\n".encode())
            assert select.select([process.stdout], [], [], 120)[0]
            assert process.stdout.readline().decode() == load(model).translate([line])[0] + "\n"
        process.send_signal(signal.SIGTERM)
        assert (process.wait(60), process.stderr.read()) == (130, b"semnmt: interrupted\n")


@pytest.mark.parametrize("way", ["file", "redirected", "pipe", "named pipe"])
def test_every_way_in_gives_one_line_for_each_line(model, short_runs, way, tmp_path, monkeypatch, capsys):
    text, path, sizes, translate = "\n".join(LINES) + "\n", tmp_path / "in.en", [], Translator.translate
    expected = load(model).translate(iter(LINES))
    assert [bool(line) for line in expected] == [bool(line.strip()) for line in LINES]
    monkeypatch.setattr(Translator, "translate", lambda t, run, *r: sizes.append(len(run)) or translate(t, run, *r))
    if "pipe" in way:
        os.mkfifo(path)
        threading.Thread(target=path.write_text, args=(text,), daemon=True).start()
    else:
        path.write_text(text)
    if way in ("redirected", "pipe"):
        with path.open() as stdin:
            monkeypatch.setattr(sys, "stdin", stdin)
            assert main(["translate", str(model)]) == 0
    else:
        assert main(["translate", str(model), "-i", str(path)]) == 0
    assert capsys.readouterr().out.split("\n")[:-1] == expected
    assert max(sizes) <= 3 and ("pipe" in way or sizes == [3, 3, 2])


@pytest.mark.parametrize(("last", "problem"), [(b"ab " * 5001, "has 5,001 words"), (b"\xff", "is not utf-8")])
def test_a_late_fault_in_a_file_is_found_before_the_output_is_touched(
    model, short_runs, last, problem, tmp_path, capsys
):
    (source := tmp_path / "in.en").write_bytes(b"ab cd\n" * 7 + last)
    (output := tmp_path / "out.vi").write_text("earlier")
    assert main(["translate", str(model), "-i", str(source), "-o", str(output)]) == 2
    assert f"in.en:8: {problem}" in capsys.readouterr().err and output.read_text() == "earlier"


def test_no_input_gives_an_empty_output(model, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    assert main(["translate", str(model), "-o", str(tmp_path / "out.vi")]) == 0
    assert (tmp_path / "out.vi").read_text() == ""
