"""riddle diff, against Python's sets."""

import json
import random

from harness import assert_error, riddle, write


def test_random_lists_equal_set_differences():
    generator = random.Random(5)
    old, new = ([f"e{generator.randrange(9000)}" for _ in range(6000)] for _ in range(2))
    write("old", "\n".join(old).encode())
    assert riddle("build", write("new.txt", "\n".join(new).encode()), "-o", "new").status == 0
    removed = [f"-{entry}" for entry in dict.fromkeys(old) if entry not in new]
    added = [f"+{entry}" for entry in dict.fromkeys(new) if entry not in old]
    for name in ["new", "new.txt"]:
        result = riddle("diff", "old", name)
        assert (result.status, result.out.decode().split()) == (1, removed + added)
    assert riddle("diff", "--added", "old", "new").out.decode().split() == added
    equal = riddle("diff", "new.txt", "new")
    assert (equal.status, equal.out) == (0, b"")


def test_entries_are_compared_in_canonical_form():
    write("old", b"BAD.test\n10.0.0.0/255.0.0.0\n")
    write("new", b"bad[.]test # label\n10.0.0.0/8\nc2.bad.test\n")
    assert riddle("diff", "--kind=mixed", "old", "new").out == b"+c2.bad.test\n"


def test_exceptions_of_a_feed_are_compared():
    write("old", b"||a.test^\n@@||ok.a.test^\n")
    write("new", b"a.test\n")
    assert riddle("diff", "--kind=domain", "old", "new").out == b"-@@ok.a.test\n"


def test_added_entries_compile_with_their_sources():
    write("old", b"a.test\n"), write("new", b"a.test\nb.test # APT-X\n")
    result = riddle("diff", "--kind=domain", "--added", "-o", "added.riddle", "old", "new")
    assert (result.status, result.out) == (0, b"")
    found = json.loads(riddle("check", "--json", "added.riddle", "a.test", "x.b.test").out)
    assert (found["label"], found["sources"][0]["name"]) == ("APT-X", "new")
    assert (
        riddle("diff", "--kind=domain", "--added", "-o", "added.riddle", "new", "new").status == 0
    )
    assert riddle("check", "added.riddle", "b.test").status == 1


def test_added_entries_include_names_that_lost_their_exception():
    write("old", b"||a.test^\n@@||x.a.test^\n@@||y.a.test^\n||b.test^\n@@||x.b.test^\n")
    write("new", b"||a.test^\n@@||y.a.test^\n")
    assert riddle("diff", "--kind=domain", "--added", "-o", "added", "old", "new").status == 0
    keys = ["a.test", "x.a.test", "y.a.test", "x.b.test"]
    assert riddle("check", "added", *keys).out == b"x.a.test\n"


def test_errors():
    write("old", b"a\n"), write("new", b"b\n")
    assert riddle("build", "--bloom=1%", "new", "-o", "filter").status == 0
    assert_error(riddle("diff", "old", "filter"), b"Bloom filter")
    assert_error(riddle("diff", "old", "missing"), b"missing")
    assert_error(riddle("diff", "old"), b"two lists")
    assert_error(riddle("diff", "-o", "out", "old", "new"), b"--added")
    assert_error(riddle("diff", "--added", "-o", "new", "old", "new"), b"overwrite")


def test_new_list_has_the_kind_of_the_old_one():
    write("new", b"a.test\nB.test\nc.test\n")
    riddle("build", "--kind=domain", write("old.txt", b"a.test\nB.test\n"), "-o", "old")
    assert riddle("diff", "old", "new").out == b"+c.test\n"
    assert_error(riddle("diff", "new", "old"), b"--kind domain")


def test_ignore_case():
    write("old", "Müller\nant\n".encode()), write("new", "ANT\nMÜLLER\nBee\n".encode())
    assert riddle("diff", "-i", "old", "new").out == b"+Bee\n"
    riddle("build", "-i", "old", "-o", "old.riddle")
    assert riddle("diff", "old.riddle", "new").out == b"+Bee\n"
