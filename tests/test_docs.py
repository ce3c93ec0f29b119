"""The manual's code runs, its links hold, and its table of routines is complete. So do the examples run."""

import inspect
import re
import runpy
from pathlib import Path

import pytest

import prpy

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

pytestmark = pytest.mark.filterwarnings("error::prpy.PRWarning")


def code_of(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))


@pytest.mark.parametrize("page", [page for page in PAGES if code_of(page)], ids=lambda page: page.name)
def test_the_code_on_a_page_runs_without_warnings(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.py").write_text(code_of(page))
    assert "pcam" in runpy.run_path("page.py")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def options_of(routine):
    if isinstance(routine, type):
        return []
    return routine.options if hasattr(routine, "options") else inspect.signature(routine).parameters


def test_the_table_of_routines_lists_every_public_name_with_its_options():
    listed = re.findall(r"^\| `(\w+)\(?(.*?)\)?` \|", (ROOT / "docs/routines.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted((name, ", ".join(options_of(getattr(prpy, name)))) for name in prpy.__all__)


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_an_example_prints_errors_and_saves_a_picture(example, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(example))
    assert re.search(r" 0\.\d\d\d", capsys.readouterr().out)
    assert [picture.stat().st_size > 10_000 for picture in tmp_path.glob("output/*.png")] == [True]
