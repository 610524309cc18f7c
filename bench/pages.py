"""Reads and replaces the generated sections of the manual, each between two HTML comments."""

import re
from pathlib import Path

from context import DOCS_DIRECTORY

PAGES = [DOCS_DIRECTORY / "performance.md", DOCS_DIRECTORY / "benchmarks.md"]


def find_section(section: str) -> tuple[Path, re.Match[str]]:
    """Returns the page that has the section, and a match whose group 1 is the section's text."""
    for page in PAGES:
        if match := re.search(
            f"<!-- {section} -->\n(.*?)<!-- end -->", page.read_text(), re.DOTALL
        ):
            return page, match
    raise SystemExit(f"{PAGES[-1]}: add the lines <!-- {section} --> and <!-- end -->")


def read_section(section: str) -> str:
    return find_section(section)[1][1]


def write_section(section: str, text: str) -> None:
    page, match = find_section(section)
    page.write_text(match.string[: match.start(1)] + text + match.string[match.end(1) :])
