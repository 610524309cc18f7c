"""The rules of the code's structure, checked on the sources and on the build's object files."""

import graphlib
import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from harness import BUILD, ROOT

SOURCES = {
    str(path.relative_to(ROOT)): path.read_text()
    for top in ("lib", "programs")
    for path in (ROOT / top).glob("*/**/*.[ch]")
}
# glibc's names, including those that GCC and _FORTIFY_SOURCE substitute. A library may write to a
# stream that its caller passes, so the standard streams are listed instead of fprintf.
PRINTING_OR_EXITING = re.compile(
    r"(__)?(v?printf|puts|putchar|perror|stdout|stderr|v?syslog|v?(err|warn)x?|error(_at_line)?"
    r"|_?exit|_Exit|quick_exit|abort|raise|signal|sysv_signal|sigaction)(_chk|_unlocked)?"
)


def list_includes():
    """Returns pairs of a source and a private header that it includes from another directory."""
    return [
        (source, f"{top}/{header}")
        for source, text in SOURCES.items()
        for header in re.findall(r'#include "(.*/.*)"', text)
        for top in ("lib", "programs")
        if f"{top}/{header}" in SOURCES
    ]


def get_layer(path):
    return "/".join(path.split("/")[:2])


@pytest.fixture(scope="module")
def symbols():
    """Maps each source to the global symbols that it defines and to those that it references."""
    source_by_object = {
        str(Path(unit["directory"], unit["output"])): source
        for unit in json.loads((BUILD / "compile_commands.json").read_text())
        if (source := unit["file"].removeprefix(f"{ROOT}/")) in SOURCES
    }
    nm = ["nm", "--extern-only", "--print-file-name", "--portability", *source_by_object]
    defined, referenced = defaultdict(set), defaultdict(set)
    for line in subprocess.check_output(nm, text=True).splitlines():
        path, _, description = line.rpartition(": ")
        name, symbol_type, *_ = description.split()
        (referenced if symbol_type == "U" else defined)[source_by_object[path]].add(name)
    assert "malloc" in set().union(*referenced.values())
    return defined, referenced


def test_a_directory_uses_only_those_below_it():
    page = (ROOT / "docs/contributing.md").read_text()
    rows = re.findall(r"^\| (`(?:programs|lib)/.*?) \|", page, re.MULTILINE)
    depth = {name: index for index, row in enumerate(rows) for name in re.findall("`(.*?)/`", row)}
    uses = {(get_layer(source), get_layer(header)) for source, header in list_includes()}
    assert len(uses) > 40
    assert [
        (user, used) for user, used in uses if user != used and depth[user] >= depth[used]
    ] == []


def test_programs_include_no_private_header_of_lists_or_the_matcher():
    violations = [
        f"{source} includes {header}"
        for source, header in list_includes()
        if source.startswith("programs/") and get_layer(header) in ("lib/list", "lib/match")
    ]
    assert not violations, "\n".join(violations)


def test_no_files_call_each_other_in_a_cycle(symbols):
    defined, referenced = symbols
    definers = defaultdict(set)
    for source, names in defined.items():
        for name in names:
            definers[name].add(source)
    graph = {}
    for source, names in referenced.items():
        # Several programs may define one name; a reference then means the one in the same program.
        graph[source] = {
            callee
            for name in names
            for callee in definers[name] - {source}
            if len(definers[name]) == 1 or get_layer(callee) == get_layer(source)
        }
    cycles = []
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            break
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            cycles.append(" -> ".join(cycle))
            graph[cycle[0]].remove(cycle[1])
    assert not cycles, "\n".join(cycles)


def test_the_libraries_never_print_or_exit(symbols):
    _, referenced = symbols
    violations = [
        f"{source} references {name}"
        for source, names in referenced.items()
        for name in names
        if source.startswith("lib/") and PRINTING_OR_EXITING.fullmatch(name)
    ]
    assert not violations, "\n".join(violations)


def test_no_message_starts_with_a_pronoun():
    """Messages also reach fail and print_message through variables, so all literals are checked."""
    comment_or_literals = re.compile(
        r"""/\*.*?\*/|'(?:\\.|[^'\\])+'|((?:"(?:\\.|[^"\\])*"\s*)+)""", re.DOTALL
    )
    violations = [
        f"{source}: {literal.strip()}"
        for source, text in SOURCES.items()
        for literal in comment_or_literals.findall(text)
        if re.match(r'"((%[^ ]+: )*)its? ', literal)
    ]
    assert not violations, "\n".join(violations)
