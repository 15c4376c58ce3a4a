import re
from pathlib import Path

import pytest

from ironsieve.cli import commands
from ironsieve.selection.registry import METHODS

ROOT = Path(__file__).parents[1]
PAGES = [
    page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if "```python" in page.read_text("utf-8")
]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    assert any("assert " in example for example in examples)
    exec("\n".join(examples), {})


def test_every_method_is_in_the_manual():
    page = (ROOT / "docs/methods.md").read_text("utf-8")
    assert [name for name in METHODS if f"| `{name}` |" not in page] == []


def test_the_help_lists_every_command_with_a_whole_sentence(run):
    listing = run("--help")[1].partition("Commands:")[2]
    assert re.findall(r"^  (\w+)", listing, re.MULTILINE) == list(commands.commands)
    assert "..." not in listing


def test_a_commands_help_shows_its_everyday_options_first(run):
    flags = re.findall(r"^  (-[\w-]+)", run("select", "--help")[1], re.MULTILINE)
    assert flags[:5] == ["--label", "--benign", "-k", "--method", "--save"]
    assert flags.index("--json") < flags.index("--encoding")
