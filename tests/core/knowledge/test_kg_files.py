import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semnmt_core import InputError
from semnmt_core.knowledge.kg.files import label_of, read_triples
from semnmt_core.knowledge.kg.graph import Graph
from semnmt_core.knowledge.kg.linking import PLAIN, Linker, common_words
from tests.core.toys import tiny

LABELS = "q1\tSpain\nq2\tMadrid\nq3\tParis\tCity of Light\nq4\tFrance\n"
TRIPLES = "q1\tcapital\tq2\nq4\tcapital\tq3\n"
OPEN_KE = {"triples": "2\n0 1 0\n3 2 0\n", "entity2id.txt": "4\r\nq1\t0\r\nq2\t1\r\nq3\t2\r\nq4\t3\r\n"}
NUMBERED = {"triples": "0\t0\t1\n3\t0\t2\n", "source_labels": "Spain\nMadrid\nParis\nFrance\n"}
ORDER = {"columns": "head,relation,tail"}
SPANISH = NUMBERED | {"target_labels": "París\nEspaña\nFrancia\n"}


def graph_of(folder, files, **changes):
    """`files` hold text, by setting or by file name."""
    for name, text in ({"source_labels": LABELS} | files).items():
        if text is not None:
            (folder / name).write_bytes(text.encode(changes.get("encoding", "utf-8")))
            changes |= {} if "." in name else {name: str(folder / name)}
    settings = tiny(**{f"kg__{key}": value for key, value in changes.items()})
    return Graph.open(settings.kg, settings.data)


def named_pairs(graph, side="source"):
    names = [own[0] if own else "" for own in graph.entities[side].to_pylist()]
    return {(names[head], names[tail]) for head, _, tail in graph.triples}


@pytest.mark.parametrize(
    ("files", "changes"),
    [
        ({"triples": TRIPLES}, {}),
        ({"triples": TRIPLES}, {"encoding": "utf-16"}),
        ({"triples": '\ufeff"q1"\tcapital\tq2\t\r\n\r\nq4 \tcapital\tq3\r\nq4\tcapital\tq3'}, {}),
        ({"triples": "q1 q2 capital\nq4 q3 capital\n"}, {}),
        ({"triples": "Object\tSubject\tPredicate\nq2\tq1\tq1\nq3\tq4\tq1\n"}, {}),
        ({"triples": "Spain\tcapital\tMadrid\nFrance\tcapital\tParis\n", "source_labels": None}, ORDER),
        (OPEN_KE, {}),
        (OPEN_KE | {"source_labels": "0\tSpain\n1\tMadrid\n2\tParis\n3\tFrance\n"}, {}),
        (OPEN_KE | {"source_labels": "4\nSpain\t0\nMadrid\t1\nParis\t2\nFrance\t3\n"}, {}),
        (NUMBERED, {"columns": ["Head", "Relation", "Tail"]}),
    ],
)
def test_every_form_gives_the_same_graph(tmp_path, files, changes):
    graph = graph_of(tmp_path, files, **changes)
    assert named_pairs(graph) == {("Spain", "Madrid"), ("France", "Paris")}
    assert len(graph.triples) == 2


@pytest.mark.parametrize("links", ["0\t1\n3\t2\n2\t0\n", "es\ten\r\n1.0\t0.0\r\n2.0\t3.0\r\n0.0\t2.0\r\n"])
def test_links_are_read_in_the_only_order_that_fits(tmp_path, links):
    graph = graph_of(tmp_path, SPANISH | {"links": links}, **ORDER)
    assert named_pairs(graph, "target") == {("España", ""), ("Francia", "París")}


@pytest.mark.parametrize(
    ("files", "changes", "message"),
    [
        (NUMBERED, {}, "triples:1: cannot tell which column .* set kg.columns"),
        ({"triples": "q1\tq3\tq2\n"}, {}, "cannot tell which column"),
        (OPEN_KE | {"triples": "2\n0 0 1\n3 0 2\n"}, {}, "cannot tell which column"),
        (OPEN_KE | {"triples": "3\n0 1 0\n"}, {}, "announces 3 rows, but 1 follow"),
        (OPEN_KE | {"triples": "1\n0 9 0\n"}, {}, "has the entity '9', but .*entity2id.txt"),
        ({"triples": "head\ttail\trelation\nq1\tq2\tr\n"}, ORDER, "but kg.columns is"),
        ({"triples": TRIPLES + "q1\tq2\n"}, {}, "triples:3: expected 3 tab-separated columns, found 2"),
        ({"triples": "\n"}, {}, "is empty"),
        ({"triples": "head\trelation\ttail\n"}, {}, "has no triples"),
        ({"triples": TRIPLES, "source_labels": "Spain\tq1\n"}, ORDER, "labels no head"),
        ({"triples": TRIPLES, "source_labels": "q1\tSpain\nq2 Madrid\n"}, {}, "labels:2: expected an id, a tab"),
        (NUMBERED | {"source_labels": "Spain\nMadrid\n"}, ORDER, "has none of that number"),
        (SPANISH, ORDER, "pair them in kg.links"),
        (SPANISH | {"links": "0\t1\n2\t0\n"}, ORDER, "set kg.link_columns"),
        (SPANISH | {"links": "0\t1\n3\t2\n"}, ORDER | {"link_columns": "target,source"}, "links:2: read as target"),
        ({"triples": TRIPLES}, {"constraint": "bilingual"}, "kg.target_labels"),
        ({"triples": TRIPLES}, {"links": "/no/such/file"}, "kg.links: /no/such/file is not a file"),
    ],
)
def test_what_is_ambiguous_or_broken_is_refused(tmp_path, files, changes, message):
    with pytest.raises(InputError, match=message):
        graph_of(tmp_path, files, **changes)


@given(
    st.lists(st.tuples(*[st.integers(0, 5)] * 3), min_size=1),
    st.sampled_from([(0, 1, 2), (0, 2, 1)]),
    st.sampled_from([("", ""), ("e", "r"), ("e", "e")]),
    st.sets(st.integers(0, 5)),
)
def test_a_column_order_is_found_or_refused_but_never_misread(tmp_path_factory, numbers, order, prefixes, labelled):
    entity, relation = prefixes
    triples = [[f"{entity}{h}", f"{relation}{r}", f"{entity}{t}"] for h, r, t in numbers]
    path = tmp_path_factory.mktemp("kg") / "triples"
    path.write_text("\n".join("\t".join(triple[column] for column in order) for triple in triples))
    known = {f"{entity}{number}" for number in (range(6) if entity == relation == "e" else labelled)}
    try:
        read = read_triples(path, "utf-8", "auto", known)
    except InputError as error:
        assert "kg.columns" in str(error)
    else:
        assert [[read.symbols[place] for place in row] for row in read.numbers] == triples


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("http://dbpedia.org/resource/Knox_College_(Illinois)", "Knox College"),
        ("<http://dbpedia.org/resource/AC/DC>", "AC/DC"),
        ("http://es.dbpedia.org/resource/¿Quién_engañó%3F", "¿Quién engañó?"),
        ("100% Arabica", "100% Arabica"),
    ],
)
def test_names_become_labels(name, label):
    assert label_of(name) == label


NAMES = ["York", "New York", "New York Times", "St. Louis", "北京", "300", "York"]
ENTITIES = pa.table({"source": [[name] for name in NAMES], "degree": range(len(NAMES))})


@pytest.mark.parametrize(
    ("sentence", "match_case", "mentions"),
    [
        ("the New York Times of New York, York", True, [("New York Times", 2), ("New York", 1), ("York", 6)]),
        ("Yorkshire and 300 new york", True, []),
        ("in new york", False, [("new york", 1)]),
        ("St . Louis (St. Louis)", True, [("St . Louis", 3), ("St. Louis", 3)]),
        ("我在北京住", True, [("北京", 4)]),
    ],
)
def test_linking_takes_the_longest_run_of_whole_words(sentence, match_case, mentions):
    links = Linker(ENTITIES, "source", match_case).link(sentence)
    assert [part for part in zip(*links.values(), strict=True) if part[1] != PLAIN] == mentions


@given(st.lists(st.sampled_from(["New", "York", "Times", ",", "_", "北", "京", " ", " "])).map("".join))
def test_a_linked_sentence_keeps_every_character(sentence):
    parts = Linker(ENTITIES, "source", True).link(sentence)["parts"]
    assert "".join(parts).replace(" ", "") in ("", sentence.replace(" ", ""))


def test_a_label_that_is_mostly_lower_case_is_a_common_word():
    labels = pa.chunked_array([[["It"], ["Turkey", "actor"], ["Unseen"]]])
    sentences = pa.chunked_array([["It is in Turkey", "an actor ate it , turkey and all of it in Turkey"]])
    assert common_words(labels, sentences).to_pylist() == ["It"]


def test_dbp5l_is_read_as_published(reference_data):
    names = {"triples": "en-train.tsv", "source_labels": "entities.en.txt", "target_labels": "entities.es.txt"}
    files = {key: str(reference_data / "dbp5l" / name) for key, name in (names | {"links": "links.es-en.tsv"}).items()}
    graph = graph_of(None, {"source_labels": None}, **files, **ORDER)
    assert len(graph.triples) == 48_652
    assert {"source": ["Germany"], "target": ["Alemania"]} in graph.entities.select(["source", "target"]).to_pylist()


def test_both_forms_of_fb15k_are_read_as_published(reference_data):
    folder = reference_data / "fb15k-237"
    train, valid = (
        graph_of(None, {"source_labels": None}, triples=str(path), source_labels=str(folder / "entity2text.tsv"))
        for path in (folder / "train2id.txt", folder / "valid.tsv")
    )
    assert (len(train.triples), train.triples[:, 1].max(), len(valid.triples)) == (272_115, 236, 17_535)
    assert ("Dominican Republic", "Republic") in named_pairs(train)
    assert ("St. Louis", "Central Time Zone") in named_pairs(valid)
