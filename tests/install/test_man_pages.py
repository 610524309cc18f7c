"""man finds each page and formats it without a warning."""

import re
from pathlib import Path

import pytest
from tools import COMMANDS, get_long_options, run


def render_man_page(prefix: Path, page: str) -> str:
    return run("man", "--warnings=w", page, quiet=True, MANPATH=prefix / "share/man", MANWIDTH=80)


@pytest.mark.parametrize("page", ["riddle", "riddle-crypto", "riddle-net"])
def test_the_overview_leads_to_each_command(prefix: Path, page: str) -> None:
    assert re.findall(r"riddle-(\w+)\(1\)", render_man_page(prefix, page)) == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_a_page_has_the_options_and_examples_of_help(from_package: Path, command: str) -> None:
    page = render_man_page(from_package, f"riddle-{command}")
    assert get_long_options(from_package, command) <= set(re.findall(r"--[\w-]+", page))
    examples = re.split(r"Examples?:\n", run(from_package / "bin/riddle", "help", command))[1]
    assert " ".join(examples.split()) in " ".join(page.split())
    indexed = run("lexgrog", from_package / f"share/man/man1/riddle-{command}.1.gz")
    assert f'"riddle-{command} - ' in indexed
