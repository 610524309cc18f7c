"""Seeded combinations of options, lists and data must give what GNU grep gives.

The generator avoids only the differences that docs/grep.md lists.
"""

import os
import random
import re

import pytest
from harness import SANITIZED, UTF8, gnu_grep, grep, without_list_warnings, write

CASES_PER_BATCH = 25 if SANITIZED else 200
FIRST_BATCH = int(os.environ.get("FIRST_BATCH", "0"))
ASCII = [b"a", b"a", b"b", b"b", b"c", b"A", b"B", b"s", b"_", b"1", b" ", b" ", b"-", b"."]
UNICODE = [letter.encode() for letter in "éÉσςΣſßяЯ中—ıiK\u212a"]
COLORS = ["", "sl=1:cx=2", "mt=4:rv:sl=7:ne", "ms=:mc=32:fn=:se=1:ln=33:bn=34", "ms=1:x=y:ln=2"]


def make_random_options(rng):
    flags = ["-i", "-v", "-w", "-x", "-n", "-b", "-o", "-H", "-T", "--color=always"]
    rare_flags = ["-c", "-l", "-L", "-q", "-s", "-h", "-Z", "-z", "-a", "-I", "--line-buffered"]
    rare_flags += ["--label=in", "--no-group-separator", "--group-separator=::", "--no-ignore-case"]
    options = [flag for flag in flags if rng.random() < 0.22]
    options += [flag for flag in rare_flags if rng.random() < 0.06]
    for prefix in ["-A", "-B", "-C", "-", "-m"]:
        if rng.random() < 0.12:
            options.append(f"{prefix}{rng.choice([0, 1, 1, 2, 3, 11])}")
    rng.shuffle(options)
    return options


def make_random_case(rng):
    options, env = make_random_options(rng), {"GREP_COLORS": rng.choice(COLORS)}
    letters = ASCII + UNICODE * (rng.random() < 0.4)
    verbatim = rng.random() < 0.5
    # Without --verbatim, Riddle behaves in every locale as GNU grep does in a UTF-8 one.
    if rng.random() < 0.5 or not verbatim:
        env |= UTF8

    def make_word(max_length, choices=letters):
        return b"".join(rng.choices(choices, k=rng.randint(1, max_length)))

    entries = [make_word(4) for _ in range(rng.choice([0, 1, 2, 3, 8, 90]))]
    if not verbatim:
        entries = [entry for entry in entries if entry.strip()]
    elif rng.random() < 0.15 and not ("-w" in options and "LC_ALL" in env):
        # Under -w, GNU grep finds an empty entry inside a multibyte character.
        entries.append(b"")
    marks_matches = "-o" in options or "--color=always" in options
    if "-w" in options and marks_matches:
        # GNU grep takes the end of the last match for a word boundary.
        entries = [entry for entry in entries if entry[:1].isalnum()]
        options = [option for option in options if option != "-x"]
        if "LC_ALL" in env:
            # And in UTF-8 it misses a word that a longer entry runs on from.
            entries = [entry for entry in entries if entry.isalnum()]
    if not entries:
        env["GREP_COLORS"] = ""  # GNU grep's `rv` forgets -v here

    # GNU grep prints the wrong context after a line that it withholds for not being UTF-8.
    has_context = any(re.match("-[ABC0-9]", option) for option in options)
    invalid = [] if not verbatim or (has_context and "LC_ALL" in env) else [b"\xff"]
    unusual_bytes = [[], [], invalid, [b"\0"], [b"\r"] * verbatim]
    data_letters = letters + rng.choice(unusual_bytes)
    line_end = b"\0" if "-z" in options else b"\n"
    if "-z" in options and not {"-x", "-w"} & set(options):
        data_letters = [*data_letters, b"\n"]

    def make_line():
        start = rng.choice([make_word(4, data_letters), rng.choice(entries or [b""])])
        return start + rng.choice([b"", make_word(5, data_letters)])

    def make_text():
        lines = [
            rng.choice([make_line(), make_word(9, data_letters) + make_line(), b""])
            for _ in range(30)
        ]
        text = line_end.join(lines[: rng.randint(0, 30)]) + rng.choice([line_end, line_end, b""])
        # GNU grep does not search UTF-16 strings.
        return text if verbatim or "-z" in options else re.sub(rb"([ -~]\0){3,}", b"\0", text)

    files = [write(f"data{i}", make_text()) for i in range(rng.choice([0, 1, 1, 2, 3]))]
    files += [name for name in ["-", "missing", "."] if rng.random() < 0.05]
    if entries and rng.random() < 0.3:
        sources = [part for entry in entries for part in (b"-e", entry)]
    else:
        sources = ["-f", write("list", b"".join(entry + b"\n" for entry in entries))]
    return ["--verbatim" if verbatim else "-F"], [*options, *sources, *files], make_text(), env


@pytest.mark.parametrize("batch", range(FIRST_BATCH, FIRST_BATCH + 20))
def test_random_cases(batch):
    for number in range(CASES_PER_BATCH):
        riddle_options, arguments, stdin, env = make_random_case(
            random.Random(batch * 1000 + number)
        )
        expected = gnu_grep(*arguments, stdin=stdin, env=env)
        locale = {} if "--verbatim" in riddle_options else {"LC_ALL": "C"}
        result = grep(*riddle_options, *arguments, stdin=stdin, env=env | locale)
        result = without_list_warnings(result)
        result.err = result.err.replace(b"; give -a to print its lines", b"")
        if {"-l", "-L"} & {word for word in arguments if isinstance(word, str)}:
            # With -m, GNU grep 3.12 prints this message here too. Version 3.8 never does.
            expected.err = re.sub(rb"riddle: .*: binary file matches\n", b"", expected.err)
        assert result == expected, (arguments, stdin, env)


@pytest.fixture
def tree():
    for name in ["a.log", "b.txt", ".hidden", "sub/c.log", "sub/deep/d.txt", "other/sub/e.log"]:
        write(f"top/{name}", b"an ant\nno\n" if "b." not in name else b"no\n")
    os.symlink("a.log", "top/link.log")
    os.symlink("../other", "top/sub/linked")
    os.symlink("..", "top/sub/deep/loop")
    os.symlink("nowhere", "top/dangling")
    os.symlink("top/sub", "shortcut")
    write("globs", b"*.txt\na.*\n")


@pytest.mark.parametrize(
    "arguments",
    [
        "-r",
        "-r top",
        "-r top/",
        "-r top/a.log",
        "-rh top",
        "-rc top shortcut",
        "-rL top",
        "-R top",
        "-Rs top",
        "-rA1 top",
        "-d recurse top",
        "-d skip top top/a.log",
        "-d read -c top top/a.log",
        "-r -d skip top",
        "-r --include=*.log top",
        "-r --exclude=*.log top",
        "-r --exclude=c* --include=*.log top",
        "-r --include=*.log --exclude=c* top",
        "-r --exclude-from=globs top",
        "-r --exclude-dir=sub top",
        "-r --exclude-dir=sub/ top/sub top/other",
        "-r --exclude-dir=.*",
        "-r --exclude=sub/c.log top top/sub/c.log",
        "--include=*.txt top/a.log top/sub/deep/d.txt",
        "-D skip -c /dev/null top/a.log",
        "-c /dev/null top/a.log",
        "-q missing top/a.log",
        "-m-1 top/a.log",
        "top/a.log -1 -0n",
        "--count --with-filename --ignore-case --word-regexp --max-count=1 top/a.log",
    ],
)
def test_choice_of_files(tree, arguments):
    assert grep("ant", *arguments.split()) == gnu_grep("ant", *arguments.split())


def test_a_fifo_in_a_tree_is_not_opened(tree):
    os.mkfifo("top/fifo")
    assert grep("-r", "ant", "top") == gnu_grep("-r", "ant", "top")


@pytest.mark.parametrize("options", ["-m1", "-m2 -A1", "-cm2", "-vm2", "-m9", "-c"])
def test_where_standard_input_is_left(options):
    write("data", b"skipped\nant\nbee\nant\ncow\ndog\n")
    outcomes = []
    for program in (grep, gnu_grep):
        with open("data", "rb", buffering=0) as data:
            data.seek(8)
            outcomes.append((program("-b", *options.split(), "ant", stdin=data), data.read()))
    assert outcomes[0] == outcomes[1]
