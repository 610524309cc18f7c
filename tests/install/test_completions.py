"""bash, zsh and fish offer the same commands, options, choices and files."""

from collections.abc import Callable
from pathlib import Path

import pytest
from shells import get_completions
from tools import COMMANDS, get_long_options

Complete = Callable[[str], set[str]]
TOKEN_KINDS = "domain ip digest mixed url email"
KINDS = f"text {TOKEN_KINDS} glob dna passage"


@pytest.fixture(params=["bash", "zsh", "fish"])
def complete(
    request: pytest.FixtureRequest, from_destdir: Path, tmp_path_factory: pytest.TempPathFactory
) -> Complete:
    Path("list.txt").touch()
    Path("logs").mkdir()
    home = tmp_path_factory.mktemp("home")
    return lambda line: get_completions(request.param, from_destdir / "share", home, line)


def test_commands(complete: Complete) -> None:
    assert complete("riddle ") - {"--help", "--version"} == {*COMMANDS, "help"}
    assert complete("riddle help ") == set(COMMANDS)


def test_options_are_those_of_help(complete: Complete, from_destdir: Path) -> None:
    for command in COMMANDS:
        options = get_long_options(from_destdir, command)
        assert complete(f"riddle {command} --") == options
        if "--kind" in options:
            kinds = TOKEN_KINDS if command == "extract" else KINDS
            assert complete(f"riddle {command} --kind ") == set(kinds.split())


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("riddle se", "seal serve"),
        ("riddle --ver", "--version"),
        ("riddle grep --kind=", KINDS),
        ("riddle grep --kind=d", "domain digest dna"),
        ("riddle grep -d re", "read recurse"),
        ("riddle grep -D ", "read skip"),
        ("riddle grep --color=", "always never auto"),
        ("riddle grep --color l", "list.txt logs"),
        ("riddle grep -f l", "list.txt logs"),
        ("riddle grep --file=li", "list.txt"),
        ("riddle grep -m l", ""),
        ("riddle grep -f list.txt l", "list.txt logs"),
        ("riddle grep sum --ta", "--tally"),
        ("riddle grep -- --ta", ""),
        ("riddle sign --key li", "list.txt"),
        ("riddle cert -o l", "logs"),
        ("riddle serve l", "logs"),
        ("riddle prime l", ""),
    ],
)
def test_arguments(complete: Complete, line: str, words: str) -> None:
    assert complete(line) == set(words.split())


# Fish does not look for the argument of a bundled option in the next word.
@pytest.mark.parametrize("complete", ["bash", "zsh"], indirect=True)
def test_the_argument_of_a_bundled_option(complete: Complete) -> None:
    assert complete("riddle grep -nD ") == {"read", "skip"}
