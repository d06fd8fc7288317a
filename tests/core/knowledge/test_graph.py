import numpy as np
import pytest
import torch

from semnmt_core import prepare
from semnmt_core.corpus.demo import demo_folder
from semnmt_core.knowledge.graph.encoder import Aggregator, Edges
from semnmt_core.knowledge.graph.recurrent import RecurrentEncoder
from semnmt_core.knowledge.graph.settings import GraphSettings
from tests.core.contract import Contract
from tests.core.toys import BACKBONES, dev_bleu, tiny, trained, write_graph_task

GRAPH = {"graph.source": "amr", "graph.width": 8, "graph.heads": 2}


class TestAmr(Contract):
    @pytest.fixture(scope="class")
    @classmethod
    def changes(cls):
        return GRAPH

    def annotation_files(self, corpus):
        return {".amr": demo_folder() / "dev.amr"}


class TestDependenciesWithSuperNode(Contract):
    @pytest.fixture(scope="class")
    @classmethod
    def changes(cls):
        variants = {"graph.embedding": "super_node", "graph.aggregator": "gcn", "graph.attention": "multi_step"}
        return GRAPH | variants | {"graph.source": "dependency", "graph.direction": "forward"}

    def annotation_files(self, corpus):
        return {".en.conllu": demo_folder() / "dev.en.conllu"}


class TestRecurrent(TestAmr):
    @pytest.fixture(scope="class")
    @classmethod
    def changes(cls):
        return GRAPH | {"graph.encoder": "grn"}


def test_the_recurrent_encoder_matches_a_worked_example():
    encoder = RecurrentEncoder(GraphSettings.model_construct(width=1, layers=2, direction="backward"))
    # The gates stay at sigmoid(0) = 1/2, and the content is tanh(edges + 2 * neighbours' states).
    encoder.load_state_dict(
        {
            "edge.weight": torch.tensor([[1.0, 1]]),
            "edge.bias": torch.zeros(1),
            "from_edges.weight": torch.tensor([[0.0], [0], [0], [1]]),
            "from_edges.bias": torch.zeros(4),
            "from_states.weight": torch.tensor([[0.0], [0], [0], [2]]),
        }
    )
    # In the chain 0 -> 1 -> 2 the edges are tanh(0.3 + 0.2) = 0.4621 and tanh(-1 + 0) = -0.7616.
    # Round 1: the cells are 0, 0.2159 and -0.3210, and node 1's state is tanh(0.2159) / 2 = 0.1063.
    # Round 2: 0.2159 / 2 + 0.2159 = 0.3239, and -0.3210 / 2 + tanh(-0.7616 + 0.2126) / 2 = -0.4104.
    edges = Edges(torch.tensor([0, 1]), torch.tensor([1, 2]), torch.tensor([[0.2], [0]]))
    expected = torch.tensor([[0, 0.3], [0.1565, -1], [-0.1944, 5]])
    torch.testing.assert_close(encoder(torch.tensor([[0.3], [-1], [5]]), [edges]), expected, atol=1e-4, rtol=0)


# Node 0 hears (3, -4) + (1, 0) = (4, -4) and (-1, 2) + (1, 4) = (0, 6); the other nodes hear nothing.
# With W = [[1, 1], [0, 2]] and b = (1, -1), the two messages become relu(1, -9) = (1, 0) and (7, 11).
@pytest.mark.parametrize(
    ("kind", "heard", "silence"),
    [
        ("mean", [2, 1], [0, 0]),
        ("gcn", [4, 1], [1, 0]),
        ("max", [7, 11], [0, 0]),
        ("min", [1, 0], [0, 0]),
        ("average", [4, 5.5], [0, 0]),
    ],
)
def test_aggregator_matches_a_worked_example(kind, heard, silence):
    aggregator = Aggregator(kind, 2)
    if kind != "mean":
        weights = {"0.weight": torch.tensor([[1.0, 1], [0, 2]]), "0.bias": torch.tensor([1.0, -1])}
        aggregator.transform.load_state_dict(weights)
    edges = Edges(torch.tensor([1, 2]), torch.tensor([0, 0]), torch.tensor([[1.0, 0], [1, 4]]))
    assert aggregator(torch.tensor([[9.0, 9], [3, -4], [-1, 2]]), edges).tolist() == [heard, silence, silence]


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    return tiny(data__dir=str(write_graph_task(tmp_path_factory.mktemp("task")))).replace(GRAPH)


@pytest.mark.parametrize(
    ("direction", "layers", "changed", "reached"),
    [
        ("forward", 1, 2, [False, True, True]),
        ("forward", 2, 2, [True, True, True]),
        ("forward", 2, 0, [True, False, False]),
        ("backward", 1, 0, [True, True, False]),
        ("backward", 2, 2, [False, False, True]),
        ("both", 1, 1, [True, True, True]),
    ],
)
@pytest.mark.parametrize("encoder", ["inductive", "grn"])
def test_news_travels_one_edge_a_layer_in_the_chosen_direction(task, encoder, direction, layers, changed, reached):
    changes = {"graph.encoder": encoder, "graph.direction": direction, "graph.layers": layers, "graph.width": 32}
    corpus = prepare(task.replace(changes))
    module = corpus.pipeline.model().eval().sources["graph"]
    chain = corpus.examples("dev").batch(np.array([0])).features["graph"]  # see -> animal -> colour
    before = module.memory(chain).states[0]
    chain["nodes"][changed] = 0
    assert (module.memory(chain).states[0] != before).any(1)[:3].tolist() == reached


def test_senses_can_be_stripped(task):
    tables = prepare(task.replace({"graph.senses": False})).pipeline.sources["graph"].tables
    assert "see" in tables["concepts"]["symbol"].to_pylist()
    assert tables["labels"]["symbol"].to_pylist() == ["ARG", "mod"]


LEARN = {"model.width": 32, "model.layers": 1, "graph.width": 16, "train.max_updates": 90, "train.lr": 0.015}


@pytest.mark.parametrize("backbone", BACKBONES)
def test_each_backbone_finds_an_answer_that_is_only_in_the_graph(task, backbone):
    assert dev_bleu(trained(task.replace(LEARN | {"model.backbone": backbone}))) > 95


def test_the_recurrent_encoder_finds_it_too(task):
    assert dev_bleu(trained(task.replace(LEARN | {"graph.encoder": "grn"}))) > 95


def test_shuffled_graphs_do_not_hold_the_answer(task):
    assert dev_bleu(trained(task.replace(LEARN | {"graph.shuffle": True}))) < 50


def test_spacy_parses_a_corpus_with_no_trees_and_raw_input(task):
    pytest.importorskip("en_core_web_sm")
    corpus = prepare(task.replace({"graph.source": "dependency", "data.max_rows": 20}))
    assert corpus.describe("dev", 0)["graph"].count(" :") == 2
    graphs = corpus.pipeline.read(["", "She saw it."], {}).batch(np.arange(2)).features["graph"]
    assert graphs["mask"].sum(1).tolist() == [1, 4]
    assert graphs["heads"][:3].tolist() == [2, 2, 2]
