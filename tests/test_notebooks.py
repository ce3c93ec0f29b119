"""Every notebook runs without errors or warnings, and still gives the numbers that its text discusses."""

import re
from copy import deepcopy
from pathlib import Path

import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")
pytest.importorskip("ipywidgets")

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))


def shown(cell, kind):
    return [output.data[kind] for output in cell.get("outputs", []) if kind in output.get("data", {})]


def numbers(cell):
    """Those that it prints or returns. Progress bars and pictures are not among them."""
    stdout = "".join(output.text for output in cell.get("outputs", []) if output.get("name") == "stdout")
    printed = [re.sub(r"\r.*\r", "", stdout)]  # a bar is drawn and wiped out between carriage returns
    returned = [output.data["text/plain"] for output in cell.get("outputs", []) if "execution_count" in output]
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", "".join(printed + returned))]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_what_was_saved(path, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    saved = nbformat.read(path, as_version=4)
    fresh = nbclient.execute(deepcopy(saved), cwd=tmp_path, timeout=120)
    for old, new in zip(saved.cells, fresh.cells, strict=True):
        assert not any("Warning" in output.get("text", "") for output in new.get("outputs", [])), new.source
        assert len(shown(new, "image/png")) == len(shown(old, "image/png")), new.source
        assert numbers(new) == pytest.approx(numbers(old), rel=0.02, abs=0.005), new.source
    assert "## Exercises" in saved.cells[-1].source
    assert path.stat().st_size < 300_000
