import json
import shutil

import pytest

from semnmt_core import InputError, Settings, Trainer, load, prepare, shareable
from tests.core.toys import tiny, trained, write_graph_task


@pytest.fixture(scope="module")
def trainer(tmp_path_factory):
    task = write_graph_task(tmp_path_factory.mktemp("task"))
    return trained(tiny(data__dir=str(task), train__max_updates=30, train__lr=0.03, decode__length_slack=2))


@pytest.fixture
def folder(trainer, tmp_path):
    trainer.export(tmp_path / "model")
    return tmp_path / "model"


def test_one_line_out_for_each_line_in_with_no_corpus_or_cache(trainer, folder, tmp_path, monkeypatch):
    shutil.rmtree(trainer.corpus.settings.data.dir)
    monkeypatch.setenv("SEMNMT_CACHE", str(tmp_path / "cache"))
    lines = load(folder).translate(["ab cd ef", "", "  ", "gh\u2028ij 猫"])
    assert [bool(line) for line in lines] == [True, False, False, True]
    assert lines[0].startswith("con ")
    assert load(folder).translate([]) == []
    assert not (tmp_path / "cache").exists()


def test_saving_again_keeps_the_users_own_files(trainer, folder):
    (folder / "notes.txt").write_text("mine")
    trainer.export(folder)
    assert (folder / "notes.txt").read_text() == "mine"
    assert [path.name for path in folder.parent.iterdir()] == ["model"]


@pytest.mark.parametrize("name", ["thesis.tex", "model.json"])
def test_another_kind_of_folder_is_not_replaced(trainer, tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match="not a model folder"):
        trainer.export(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["{}"]


def test_a_later_format_is_refused(folder):
    manifest = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(InputError, match="later semnmt"):
        load(folder)


def test_another_engines_folder_is_named(folder):
    (folder / "model.json").write_text(json.dumps({"format_version": 1, "engine": "fairseq"}))
    with pytest.raises(InputError, match="holds a fairseq model"):
        load(folder)


def test_a_manifest_that_is_other_json_is_damage(folder):
    (folder / "model.json").write_text("[]")
    with pytest.raises(InputError, match="damaged"):
        load(folder)


def test_settings_with_more_sections_give_a_folder_that_loads(tmp_path):
    class Wider(Settings):
        engine: str = "semnmt"

    settings = tiny(data__dir=str(write_graph_task(tmp_path / "task")))
    Trainer(prepare(Wider.parse(settings.flat())), "cpu").export(tmp_path / "model")
    assert load(tmp_path / "model").pipeline.settings == settings.replace({"data.dir": "task"})


def test_a_folder_names_no_path_of_the_machine_that_trained_it(tmp_path):
    task = write_graph_task(tmp_path / "task")
    paths = {"data.dir": task, "data.train": task / "train", "kg.triples": task / "kg.tsv", "graph.parser": task}
    settings = tiny().replace({key: str(path) for key, path in paths.items()})
    Trainer(prepare(settings), "cpu").export(tmp_path / "model")
    assert str(tmp_path) not in (tmp_path / "model/model.json").read_text()
    assert len(load(tmp_path / "model").translate(["ab cd"])) == 1
    # Translating does read the parser of a source that is on.
    assert shareable(settings.replace({"graph.source": "amr"}).flat())["graph.parser"] == str(task)


@pytest.mark.parametrize("name", ["model.json", "model.safetensors", "subwords.model"])
def test_a_truncated_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:50])
    with pytest.raises(InputError, match="damaged"):
        load(folder)
