"""How many trials fit a cluster, and what its nodes are sent."""

from pathlib import Path

import pytest
from ruamel.yaml import YAML

from semnmt_core import InputError
from sweeps.executor.inputs import named_paths, under
from sweeps.executor.nodes import HEAD, Growth, count_slots, fit
from sweeps.spec.options import ResourceOptions
from tests.sweep.sweeping import finish, launch

INFRA = Path(__file__).parents[2] / "infra"
BARE_HEAD = {HEAD: 1}
GPU = {"CPU": 4, "GPU": 1}


@pytest.mark.parametrize(
    ("wanted", "nodes", "growth", "expected"),
    [
        ({}, [{"CPU": 2}], Growth(), (0, 2)),
        ({}, [{"CPU": 2}, {"CPU": 8, "GPU": 2}], Growth(), (1, 2)),
        ({"gpus": 0.3}, [{"CPU": 8, "GPU": 2}], Growth(), (0.3, 6)),
        ({"gpus": 0, "cpus": 3, "workers": 3}, [{"CPU": 8, "GPU": 1}] * 2, Growth(), (0, 3)),
        ({}, [BARE_HEAD], Growth([(GPU, 3)], 8), (1, 3)),
        ({"gpus": 0.5}, [BARE_HEAD, GPU], Growth([(GPU, 3)], 8), (0.5, 6)),
        ({}, [BARE_HEAD], Growth([(GPU, 3), ({"CPU": 32, "GPU": 4}, 1)], 2), (1, 5)),
        ({"gpus": 0}, [BARE_HEAD | {"CPU": 2}], Growth([(GPU, 1)], 1), (0, 6)),
    ],
)
def test_as_many_trials_run_as_fit(wanted, nodes, growth, expected):
    assert fit(ResourceOptions(**wanted), nodes, growth) == expected


@pytest.mark.parametrize("wanted", [{"gpus": 0.5}, {"cpus": 3}])
@pytest.mark.parametrize("growth", [Growth(), Growth([({"CPU": 2}, 9)], 9)])
def test_a_request_that_no_node_can_meet_is_an_error(wanted, growth):
    with pytest.raises(InputError, match="have 2 CPUs and 0 GPUs"):
        fit(ResourceOptions(**wanted), [{"CPU": 2}, {"CPU": 2}], growth)


def test_a_cluster_that_has_lost_its_workers_has_no_slots():
    assert count_slots(1, 1, [BARE_HEAD], Growth()) == 0


@pytest.mark.parametrize("name", ["aws", "gcp"])
def test_the_shipped_clusters_can_grow_to_run_trials_on_gpus(name):
    config = YAML(typ="safe").load(INFRA / f"{name}.yaml")
    assert fit(ResourceOptions(), [BARE_HEAD], Growth.from_config(config)) == (1, config["max_workers"])


def test_so_can_the_kuberay_cluster():
    code = (
        "import sys, pathlib, ruamel.yaml; from sweeps.executor.nodes import *;"
        "documents = ruamel.yaml.YAML(typ='safe').load_all(pathlib.Path(sys.argv[1]));"
        "growth = kuberay_growth(next(each for each in documents if each['kind'] == 'RayCluster'));"
        "print('share', *fit(ResourceOptions(), [{}], growth))"
    )
    assert "share 1.0 " in finish(launch(INFRA / "kuberay.yaml", program=("-c", code)))


def test_only_settings_that_name_files_are_taken_for_paths():
    train = [{"path": None, "source": "/c/a.en", "target": ["/c/a.vi"]}]
    settings = {"data.dir": "demo", "data.delimiter": "/", "data.train": train, "bert.model": "/m", "train.lr": 0.1}
    settings |= {"graph.parser": "amrlib-parser", "fairseq.user_dir": "/u", "fairseq.separator": "/"}
    assert named_paths(settings) == {
        "data.train": ["/c/a.en", "/c/a.vi"],
        "bert.model": ["/m"],
        "fairseq.user_dir": ["/u"],
    }
    assert under(Path("/n"), train) == [{"path": None, "source": "/n/c/a.en", "target": ["/n/c/a.vi"]}]
