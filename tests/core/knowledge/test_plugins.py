"""Plug-ins, with the one that docs/plugins.md builds."""

import sys
import tomllib

import pytest

from semnmt_core import InputError, SettingError, Settings, Trainer, load, prepare
from semnmt_core.knowledge import plugins, source
from sweeps.compatibility import changed_settings, check_spec
from sweeps.ledger import Ledger
from sweeps.spec import read_spec
from tests.core.contract import Contract
from tests.core.toys import tiny, write_graph_task
from tests.docs.pages import ROOT, blocks_of, save_files
from tests.sweep.sweeping import TINY, spec_of, train_here

PAGE = ROOT / "docs/plugins.md"


def register(folder, **targets):
    """What pip leaves of a package's entry points."""
    (info := folder / f"{'_'.join(targets)}_{folder.name.replace('-', '_')}-0.1.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: {info.name.partition('-')[0]}\nVersion: 0.1\n")
    lines = [f"{name} = {target}" for name, target in targets.items()]
    (info / "entry_points.txt").write_text("\n".join(["[semnmt.sources]", *lines]))


def forget():
    """As in a new process."""
    sys.modules.pop("endings", None)
    plugins._found.clear()
    plugins._load.cache_clear()
    source._code_digests.cache_clear()


def install(folder, patch):
    save_files(PAGE, folder)
    package = folder / "semnmt-endings"
    register(
        package, **tomllib.loads((package / "pyproject.toml").read_text())["project"]["entry-points"][plugins.GROUP]
    )
    patch.syspath_prepend(package)
    forget()
    return package


@pytest.fixture
def package(tmp_path, monkeypatch):
    write_graph_task(tmp_path / "corpus")
    yield install(tmp_path, monkeypatch)
    forget()


def corpus_with(package, **changes):
    return prepare(tiny(data__dir=str(package.parent / "corpus"), **changes))


def test_the_page_builds_it_in_under_60_lines():
    assert sum(block.text.count("\n") for block in blocks_of(PAGE) if "semnmt-endings/" in (block.file or "")) < 60


class TestTheContract(Contract):
    @pytest.fixture(scope="class")
    @classmethod
    def changes(cls, tmp_path_factory):
        with pytest.MonkeyPatch.context() as patch:
            folder = tmp_path_factory.mktemp("plugin")
            install(folder, patch)
            yield {"endings.letters": 2, "data.dir": str(write_graph_task(folder / "corpus"))}
        forget()


def test_its_settings_are_searched_shuffled_and_saved_only_in_the_arm_that_has_them(package, tmp_path):
    sets = ["data.dir=" + str(tmp_path / "corpus"), "confirm.seeds=1", "train.max_updates=1", "train.validations=1"]
    spec = read_spec(tmp_path / "endings.yaml", [*sets, "model.width=16", "decode.length_slack=0.1"])
    trials = train_here(spec, tmp_path / "out").trials.values()
    assert {trial.state for trial in trials} == {"complete"}
    assert sorted(t.values["endings.letters"] for t in trials if (t.arm, t.phase) == ("endings", "search")) == [1, 2, 3]
    shuffles = {trial.arm: trial.settings.get("endings.shuffle") for trial in trials}
    assert shuffles == {"baseline": None, "endings": False, "endings-shuffled": True}
    assert spec_of(tmp_path, spec.as_yaml()).example("endings") == spec.example("endings")
    assert spec.plugins()["endings"].code == package / "endings.py"
    plain, informed = (spec.example(arm).flat() for arm in spec.spaces)
    assert list(changed_settings(plain, informed)) == ["the plug-in endings is new"]


def test_a_sweep_that_searches_it_under_a_condition_resumes(package, tmp_path):
    text = "space:\n  model.layers: [1, 2]\n  endings.letters: {values: [1], when: {model.layers: [2]}}"
    spec = spec_of(tmp_path, f"data: {{source: en, target: vi}}\n{text}")
    (ledger := Ledger()).note(compare_by=None, objective="bleu")
    for values in spec.spaces["baseline"].grid():
        ledger.add_trial("baseline", None, "search", values, spec.settings("baseline", values).flat())
    assert len(ledger.trials) == 2
    check_spec(spec, ledger, tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("endings: {leters: 2}", r"spec.yaml:6: endings.leters: unknown setting; did you mean endings.letters\?$"),
        ("endings: {letters: -1}", "spec.yaml:6: endings.letters: should be greater than or equal to 0"),
        ("space: {endings.letters: {low: 1, high: 2.5}}", "spec.yaml:6: endings.letters: should be a valid integer"),
        ("ending: {letters: 2}", r"did you mean endings\?"),
        ("roles: {width: 2}", "spec.yaml:6: roles: unknown setting.* If `roles` is a plug-in's section, install"),
    ],
)
def test_a_fault_in_its_section_is_named(package, tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        spec_of(tmp_path, TINY + text)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("import torch", "import torhc", r"cannot be imported: ModuleNotFoundError.*torhc.*endings.py:4"),
        ("import torch", "raise SystemExit(3)", "cannot be imported: SystemExit"),
        ("import torch", "import", "cannot be imported: SyntaxError"),
        ("Source[EndingSettings]", "Source", r"subclass of semnmt_core.Source\[S\]"),
        ("self.letters > 0", "True", "should be false with the default"),
        ("Field(0, ge=0)", "Field(ge=0)", "needs a default for every setting"),
    ],
)
def test_a_broken_one_is_explained_and_troubles_nothing_else(package, tmp_path, old, new, message):
    (file := package / "endings.py").write_text(file.read_text().replace(old, new))
    assert "endings" not in spec_of(tmp_path, TINY).as_yaml()
    assert "endings" not in sys.modules
    with pytest.raises(InputError, match=f"spec.yaml:6: endings: .*{message}"):
        spec_of(tmp_path, TINY + "endings: {letters: 2}")


def test_two_of_one_name_are_refused_and_a_built_in_name_is_not_taken(package, tmp_path, monkeypatch):
    (other := tmp_path / "other").mkdir()
    register(other, endings="other:Endings", graph="other:Graph")
    monkeypatch.syspath_prepend(other)
    assert list(tiny(graph__source="amr").knowledge()) == ["graph"]
    with pytest.raises(SettingError, match="several plug-ins"):
        tiny(endings__letters=1)


def test_only_a_model_that_uses_it_needs_it(package, tmp_path, monkeypatch):
    for letters in (0, 2):
        Trainer(corpus_with(package, endings__letters=letters), "cpu").export(tmp_path / str(letters))
    assert "endings:Endings" not in (tmp_path / "2/model.json").read_text()
    (next(package.glob("*.dist-info")) / "entry_points.txt").unlink()
    forget()
    assert len(load(tmp_path / "0").translate(["ab cd"])) == 1
    with pytest.raises(InputError, match=r"2/model.json: endings: .* install the package that provides it"):
        load(tmp_path / "2")
    monkeypatch.setenv("SEMNMT_PLUGINS", "other=other:Other, endings=endings:Endings")
    assert len(load(tmp_path / "2").translate(["ab cd", ""])) == 2


def test_new_settings_or_new_code_never_meet_a_stale_cache(package):
    def endings(letters):
        corpus = corpus_with(package, endings__letters=letters)
        return corpus.pipeline.sources["endings"].tables["endings"]["ending"].to_pylist()

    assert (set(map(len, endings(1))), set(map(len, endings(2)))) == ({1}, {2})
    (file := package / "endings.py").write_text(file.read_text().replace("most_common(500)", "most_common(3)"))
    forget()
    assert len(endings(2)) == 3


def test_settings_with_it_survive_a_round_trip(package):
    settings = tiny(endings__letters=2)
    assert Settings.parse(settings.flat()) == settings != settings.replace({"endings.letters": 3})
