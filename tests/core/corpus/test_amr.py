import time
from collections import Counter

import penman
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from penman.constant import evaluate
from penman.models.amr import model

from semnmt_core import InputError
from semnmt_core.corpus.amr import AMR, MAX_DEPTH, MAX_NODES, MalformedGraphError, parse_graph
from tests.core.corpus.files import write


def edges(graph):
    nodes = graph["nodes"]
    return [
        (nodes[h], label, nodes[t]) for h, label, t in zip(graph["heads"], graph["labels"], graph["tails"], strict=True)
    ]


def assert_equal_to_penman(graph, reference):
    """Variables are numbered in order, and each constant is a node of its own after them."""
    index = {instance.source: n for n, instance in enumerate(reference.instances())}
    assert graph["nodes"][: len(index)] == [instance.target.strip('"') for instance in reference.instances()]
    assert len(graph["nodes"]) == len(index) + len(reference.attributes())
    assert index[reference.top] == 0
    expected = [(index[edge.source], edge.role[1:], index[edge.target]) for edge in reference.edges()]
    for source, role, value in reference.attributes():
        expected.append((index[source], role[1:], evaluate(value) if value[0] == '"' else value))
    tails = [tail if tail < len(index) else graph["nodes"][tail] for tail in graph["tails"]]
    assert Counter(zip(graph["heads"], graph["labels"], tails, strict=True)) == Counter(expected)


@st.composite
def graph_texts(draw):
    space = st.sampled_from([" ", "\n   ", "\t"])
    aligned = st.sampled_from(["", "", "~e.1", "~2,3"])
    roles = st.sampled_from([":ARG0", ":ARG1-of", ":mod", ":mod-of", ":consist-of", ":consist-of-of", ":op10"])
    values = st.sampled_from(["v0", "v1", "v3", "-", "2.5", '"v0"', '"a (b: ~c/d"', r'"say \"hi\""'])
    concepts = st.sampled_from([" / go-02", "/v1", " /é"])
    count = 0

    def node(depth):
        nonlocal count
        text = f"(v{count}{draw(concepts)}{draw(aligned)}"
        count += 1
        for _ in range(draw(st.integers(0, 3 - depth))):
            value = node(depth + 1) if draw(st.booleans()) else draw(values) + draw(aligned)
            text += f"{draw(space)}{draw(roles)}{draw(aligned)}{draw(space)}{value}"
        return text + draw(st.sampled_from([")", " )"]))

    return node(0)


@given(st.lists(graph_texts(), min_size=1, max_size=3), st.sampled_from(["\n", "\r\n\r\n", "\n\n# ::id 1\n"]))
def test_a_file_reads_as_penman_reads_it(tmp_path_factory, texts, gap):
    path = write(tmp_path_factory.mktemp("graphs"), {"a.amr": gap.join(texts)}) / "a.amr"
    for record, text in zip(AMR.read(path, "utf-8"), texts, strict=True):
        assert_equal_to_penman(record.values, penman.decode(text, model=model))


@settings(max_examples=200)
@given(st.lists(st.sampled_from(["(", ")", "/", ":r", ":r-of", "a", "b", '"', "~e.1", "(a / x", "(b / y"]), max_size=9))
def test_any_text_is_a_connected_graph_or_is_refused(pieces):
    try:
        graph = parse_graph(" ".join(pieces))
    except MalformedGraphError:
        return
    assert {0, *graph["heads"], *graph["tails"]} == set(range(len(graph["nodes"])))


def test_forms_without_variables():
    graph = parse_graph(
        'meet :ARG0 ( person :ARG1-of expert ) :time (date-entity year_date-entity_0 ) :name "New York"'
    )
    assert edges(graph) == [
        ("meet", "ARG0", "person"),
        ("expert", "ARG1", "person"),
        ("meet", "time", "date-entity"),
        ("date-entity", "year", "year_date-entity_0"),
        ("meet", "name", "New York"),
    ]
    assert parse_graph("( meet :ARG0 person )") == parse_graph("meet :ARG0 person")


@pytest.mark.parametrize(
    "text",
    [
        "()",
        "(a / b :ARG0)",
        "(a / b :ARG0 (c / d)",
        "(a / b\n :ARG0 (c / d)\n",
        "(a / b))",
        "(a / b) :ARG0 (c / d)",
        "(a / b) (c / d)",
        "(a / b (c / d))",
        "(a / b :ARG0 (a / d))",
        "(a / b :ARG0 (c))",
        "(a :ARG0 (c / d))",
        "(a / b :ARG0 c / d)",
        '(a / b :op1 "open)',
        ":ARG0 (c / d)",
        "None",
        "a stray line",
    ],
)
def test_a_malformed_graph_is_refused_with_its_line(tmp_path, text):
    write(tmp_path, {"a.amr": ["# header", "(x / fine)", text, "(y / fine)"]})
    with pytest.raises(InputError, match=r"a\.amr:3: malformed graph"):
        list(AMR.read(tmp_path / "a.amr", "utf-8"))


def test_sentences_come_from_comments(tmp_path):
    lines = ["# ::id 1 ::snt One ( . ::date x", "(a / b)", "# ::tok Two .", "(a / b)", "(a / b)"]
    records = AMR.read(write(tmp_path, {"a.amr": lines}) / "a.amr", "utf-8")
    assert [record[:2] for record in records] == [(2, "One ( ."), (4, "Two ."), (5, None)]
    with pytest.raises(InputError, match=r":3: .* has no graph: 'Lost'"):
        list(AMR.read(write(tmp_path, {"a.amr": ["# ::snt Lost", "", "# ::snt Next", "(a / b)"]}) / "a.amr", "utf-8"))


def test_limits_are_met_quickly():
    start = time.process_time()
    with pytest.raises(MalformedGraphError, match=f"limit of {MAX_DEPTH}"):
        parse_graph("".join(f"(v{n} / c :r " for n in range(20_000)) + "x" + ")" * 20_000)
    with pytest.raises(MalformedGraphError, match=f"limit of {MAX_NODES:,}"):
        parse_graph("(a / b" + " :r 1" * MAX_NODES + ")")
    with pytest.raises(MalformedGraphError):
        parse_graph('(a / b :r "' + '\\"' * 400_000)
    assert time.process_time() - start < 2
