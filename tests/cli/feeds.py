"""Helpers for the tests of feed syntaxes."""

import json

from harness import riddle, search, write


def encode(text):
    return text if isinstance(text, bytes) else text.encode()


def join_lines(values):
    return "".join(f"{value}\n" for value in values).encode()


def build_list(text, *options):
    return riddle("build", *options, write("list", encode(text)), "-o", "list.riddle")


def dump_entries(text, *options, allows_skipped=False):
    """Returns the lines of `riddle dump`: each entry, with a tab and its label if it has one."""
    result = build_list(text, *options)
    assert result.status == 0 and (allows_skipped or b"skipped" not in result.err), result.err
    return riddle("dump", "list.riddle").out.decode().splitlines()


def assert_matches(text, options, matching, other=()):
    """Checks which lines the list selects, both as text and compiled."""
    data, expected = join_lines([*other, *matching]), join_lines(matching)
    result = search(encode(text), data, *options)
    assert (result.status, result.out) == (0 if matching else 1, expected), result.err
    assert build_list(text, *options).status == 0
    assert riddle("grep", "-f", "list.riddle", "data").out == expected


def get_sources(key, *options):
    return json.loads(riddle("check", "--json", *options, "list.riddle", key).out)["sources"]
