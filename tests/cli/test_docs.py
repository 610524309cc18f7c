"""Each `console` example in the docs prints what it shows, and the docs agree with --help."""

import os
import re
from pathlib import Path

import pytest
from harness import RIDDLE, ROOT, UTF8, assert_error, grep, riddle, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BUILD = Path(RIDDLE).parent
EXAMPLES = [
    re.findall(r"^\$ (.*)\n((?:[^$\n].*\n|\n)*)", block, re.MULTILINE)
    for page in PAGES
    for block in re.findall(r"```console\n(.*?)```", page.read_text(), re.DOTALL)
]


@pytest.mark.parametrize("steps", EXAMPLES, ids=[steps[0][0] for steps in EXAMPLES])
def test_example(steps):
    os.symlink(ROOT / "examples", "examples")
    env = UTF8 | {"PATH": f"{BUILD}:{os.environ['PATH']}"}
    for command, shown in steps:
        result = run(["bash", "-c", command.replace("./dev run", "riddle")], env=env)
        assert (result.out + result.err).decode() == shown


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_have_targets(page):
    for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in list_anchors(target), f"{path}#{anchor}"


def test_the_manual_has_every_option():
    manual = (ROOT / "docs/grep.md").read_text()
    options = re.findall(r"^ +(-\w|--[\w-]+)", grep("--help").out.decode(), re.MULTILINE)
    assert len(options) > 40
    assert [option for option in options if f"`{option}" not in manual] == []


def test_the_page_of_commands_is_current():
    written = (BUILD / "manual/commands.md").read_text()
    assert (ROOT / "docs/commands.md").read_text() == written, "run ./dev format"


def test_help_describes_each_command():
    overview = riddle("help")
    assert overview == riddle("--help") == riddle("help", "help")
    commands = re.findall(r"^  (\w+)  ", overview.out.decode(), re.MULTILINE)
    assert commands == re.findall(
        r"^## (.*)", (ROOT / "docs/commands.md").read_text(), re.MULTILINE
    )
    for command in commands:
        described = riddle("help", command)
        assert described == riddle(command, "--help")
        assert described.out.startswith(f"Usage: riddle {command} ".encode())
    assert_error(riddle("help", "nonsense"), b"'nonsense' is not a command")
