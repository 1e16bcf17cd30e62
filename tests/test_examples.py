"""Every example runs as a script. The demo is left to `make demo`, since it times large jobs."""

import runpy
import sys
from pathlib import Path

import pytest
from matplotlib import pyplot

EXAMPLES = Path(__file__).parents[1] / "examples"
SCRIPTS = sorted(set(EXAMPLES.glob("*.py")) - {EXAMPLES / "demo.py"})


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_an_example_runs_and_shows_something(script, workspace, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [str(script)])
    runpy.run_path(str(script), run_name="__main__")
    pictures = [pyplot.imread(path) for path in workspace.glob("*.png")]
    assert pictures or capsys.readouterr().out
    assert all(picture.min() < picture.max() for picture in pictures)
