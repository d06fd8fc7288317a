"""The README and every page of docs/. Pages that run sweeps are followed in tests/acceptance/test_first_hour.py."""

import re
import shutil

import pytest

from sweeps.cli import COMMANDS
from sweeps.spec import read_spec
from sweeps.spec.reference import reference
from tests.docs.pages import PAGES, ROOT, Block, blocks_of
from tests.docs.reader import Reader, runs_sweeps
from tests.docs.shell import is_shell
from tests.docs.stock import stock

WITH_CODE = [page for page in PAGES if any(is_shell(b) or b.language == "python" for b in blocks_of(page))]


def name(path):
    return str(path.relative_to(ROOT))


def test_the_settings_page_is_current():
    assert (ROOT / "docs/settings.md").read_text("utf-8") == reference()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files_and_headings(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    targets = [(page.parent / path if path else page, anchor) for path, anchor in links]
    assert [(path, at) for path, at in targets if not path.exists() or (at and at not in anchors(path))] == []


def test_the_readme_links_every_page_and_the_commands_page_every_command():
    assert [name(page) for page in PAGES[1:] if f"({name(page)})" not in PAGES[0].read_text("utf-8")] == []
    assert [each for each in COMMANDS if f"`semnmt {each}" not in (ROOT / "docs/commands.md").read_text("utf-8")] == []


def test_the_tour_names_files_that_exist():
    paths = re.findall(r"`((?:semnmt_core|sweeps|tests)/[\w/.]*)`", (ROOT / "docs/development.md").read_text("utf-8"))
    assert len(paths) > 10 and [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("page", WITH_CODE, ids=name)
def test_a_page_can_be_followed(page, request, tmp_path):
    running = not runs_sweeps(page)
    if running:
        shutil.unpack_archive(ROOT / "tests/stored/sweep-1.zip", tmp_path / "stored")
        stock(tmp_path, tmp_path / "stored")
    Reader(request, running).follow(page, tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "semnmt run amr --adress HOST:1",
        "semnmt run amr --address HOST:1 --set model.widht=8",
        "semnmt status runs/absent",
        "pip install '.[absent]'",
        "make absent",
        "absent --flag",
    ],
)
def test_a_wrong_command_fails_its_page(text, request, tmp_path, monkeypatch):
    monkeypatch.setattr("tests.docs.reader.blocks_of", lambda page: [Block(page, 1, "sh", None, text)])
    with pytest.raises(AssertionError, match=r"README\.md:1"):
        Reader(request, running=True).follow(ROOT / "README.md", tmp_path)


@pytest.mark.parametrize("path", sorted(ROOT.glob("search_spaces/**/*.yaml")), ids=name)
def test_shipped_specs_are_valid(path):
    spec = read_spec(path)
    assert all(spec.example(arm) for arm in spec.spaces)
