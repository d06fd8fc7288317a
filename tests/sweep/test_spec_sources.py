"""Specs by name, and from Python."""

from pathlib import Path

import numpy as np
import pytest

from semnmt_core import InputError
from sweeps import run_sweep
from sweeps.spec import read_spec
from sweeps.spec.packaged import packaged_specs
from tests.core.toys import write_graph_task
from tests.sweep.sweeping import TINY, write_spec

SHIPPED = Path(__file__).parents[2] / "search_spaces"
DATA = {"data": {"source": "en", "target": "no"}}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_shipped_spec_has_a_name():
    assert set(packaged_specs().values()) == set(SHIPPED.resolve().rglob("*.yaml"))
    for name, path in [("amr", "amr.yaml"), ("paper/amr", "paper/amr.yaml"), ("search_spaces/kg.yaml", "kg.yaml")]:
        assert read_spec(name).as_yaml() == read_spec(SHIPPED / path).as_yaml()


def test_a_local_file_wins_and_may_extend_the_spec_that_it_hides(tmp_path):
    (tmp_path / "kg").mkdir()
    write_spec(tmp_path, "extends: amr\nsearch: {trials: 77}", "amr.yaml")
    write_spec(tmp_path, TINY, "syntax")
    assert (read_spec("amr").options.search.trials, list(read_spec("amr").spaces)) == (77, ["baseline", "amr"])
    assert list(read_spec("syntax").spaces) == ["baseline"] and "vectors" in read_spec("kg").spaces


@pytest.mark.parametrize("spec", ["amrr", "amr.yaml", "../amr", {"extends": "paper/none"}])
def test_an_unknown_name_lists_the_packaged_specs(spec):
    with pytest.raises(InputError, match=r"there is no file .* They are: amr, bert, .*paper/amr"):
        read_spec(spec)


def test_a_dict_is_read_as_its_yaml_would_be(tmp_path):
    space = {"train.lr": {"low": 1e-5, "high": np.float64(0.01), "log": True}, "model.layers": range(1, 3)}
    overrides = {"model": {"dropout": 0}, "space.model.width": np.array([16, 32]), "arms.né.train.seed": 4}
    given = read_spec(DATA | {"space": space, "arms": {"né": {}}, "controls": ()}, overrides, Path("2024"))
    text = """
        data: {dir: "2024", source: en, target: "no"}
        model: {dropout: 0}
        space: {train.lr: {low: 1e-5, high: 0.01, log: true}, model.layers: [1, 2], model.width: [16, 32]}
        arms: {né: {train.seed: 4}}
    """
    assert given.as_yaml() == read_spec(write_spec(tmp_path, text, "sweep.yaml")).as_yaml()


@pytest.mark.parametrize(
    ("spec", "overrides", "message"),
    [
        (DATA | {"model": {"widht": 8}}, {}, r"^spec: model.widht: unknown setting; did you mean model.width"),
        (DATA | {"model": {"width": object()}}, {}, "^spec: a spec holds text"),
        ({}, {}, "^spec: data: is required"),
        ("amr", {"train.lr": "fast"}, "^overrides: train.lr: should be a valid number"),
        ("amr", ["train.lr"], "should be KEY=VALUE"),
    ],
)
def test_a_bad_spec_from_python_is_refused_before_anything_starts(spec, overrides, message, tmp_path):
    with pytest.raises(InputError, match=message):
        run_sweep(spec, overrides=overrides)
    assert not list(tmp_path.iterdir())


def test_an_error_in_the_sweeps_process_comes_back_as_itself(tmp_path):
    corpus = write_graph_task(tmp_path / "corpus")
    with pytest.raises(InputError, match="choose another --out") as raised:
        run_sweep("amr", data=corpus, out=corpus)
    assert raised.value.path == corpus
