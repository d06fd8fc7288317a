import pytest

from benchmarks.prepare import run


@pytest.mark.acceptance
@pytest.mark.timed
def test_a_corpus_of_iwslts_size_prepares_in_a_minute_and_reopens_in_a_second():
    first, reopened, resized = run(133_000).values()
    print(first, reopened, resized, sep="\n")
    assert first["seconds"] < 60
    assert reopened["seconds"] < 1
    assert first["peak_mb"] < 2000
    assert first["graph_files_parsed"] == resized["graph_files_parsed"] == 3
