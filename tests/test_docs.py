import re
from pathlib import Path

import pytest

from sweeps.spec import read_spec
from sweeps.spec.reference import reference

ROOT = Path(__file__).parent.parent


def test_the_settings_page_is_current():
    assert (ROOT / "docs/settings.md").read_text("utf-8") == reference()


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("search_spaces/**/*.yaml")), ids=lambda path: str(path.relative_to(ROOT))
)
def test_shipped_specs_are_valid(path):
    spec = read_spec(path)
    assert all(spec.example(arm) for arm in spec.spaces)
