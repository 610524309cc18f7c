"""Several lists as one: sources, exceptions, nested entries, and lists that change."""

import ipaddress
import json
import os
import random
import shutil
from pathlib import Path

import pytest
from harness import Result, assert_error, grep, make_numbered_lines, riddle, start, write


def build(*arguments):
    result = riddle("build", *arguments)
    assert result.status == 0, result.err
    return result


def run_json(*arguments, **options):
    output = riddle(arguments[0], "--json", *arguments[1:], **options).out
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize("command", [["grep", "-f"], ["check"]], ids=lambda words: words[0])
@pytest.mark.parametrize(
    ("line_count", "is_touched"), [(100, False), (10_000, False), (60_000, False), (60_000, True)]
)
def test_list_overwritten_in_use_keeps_its_results(command, line_count, is_touched):
    lines = make_numbered_lines(line_count)
    build(write("old", lines), "-o", "current.riddle")
    build(write("new", b"other\n"), "-o", "new.riddle")
    with start(*command, "current.riddle") as process:
        # This exceeds the pipe's capacity, so the list is in use once the write returns.
        process.stdin.write(b"absent\n" * 300_000)
        if is_touched:
            os.utime("current.riddle", (1, 1))
        shutil.copyfile("new.riddle", "current.riddle")
        output, _ = process.communicate(lines)
    assert (process.returncode, output) == (0, lines)


def test_default_name_and_rebuild():
    def get_edition(path):
        (info,) = run_json("info", path)
        return info["name"], info["expires"]

    write("more.txt", b"ant\n")
    Path("lists").mkdir()
    build("more.txt", "-o", "lists/bad.riddle")
    assert get_edition("lists/bad.riddle") == ("bad", None)
    build("more.txt", "-o", "n.riddle", "--name=Feed", "--expires=2100-01-01")
    for inputs in [["n.riddle", "more.txt"], ["more.txt"]]:
        build(*inputs, "-o", "n.riddle")
        assert get_edition("n.riddle") == ("Feed", "2100-01-01T00:00:00Z")
    build("more.txt", "-o", "n.riddle", "--name=New", "--expires=never")
    assert get_edition("n.riddle") == ("New", None)
    build("more.txt", "-o", "n.riddle", "--expires=2020-01-01")
    assert b"which has passed; give --expires" in build("more.txt", "-o", "n.riddle").err


def test_much_smaller_list_gives_a_warning():
    build(write("large", make_numbered_lines(101)), "-o", "list")
    assert b"under a tenth" in build(write("small", make_numbered_lines(10)), "-o", "list").err
    assert build(write("tiny", b"ant\n"), "-o", "list").err == b""


def test_exception_stops_at_a_public_suffix():
    write("list", b"evil.pages.dev\nads.site.dev\nevil.s3.amazonaws.com\npages.dev\n")
    write("allowed", b"pages.dev\nsite.dev\namazonaws.com\n")
    kept = b"evil.pages.dev\nevil.s3.amazonaws.com\n"
    data = kept + b"a.ads.site.dev\npages.dev\n"
    options = ["--kind=domain", "--except=allowed"]
    assert grep(*options, "-f", "list", stdin=data).out == kept
    expected = Result(0, kept, b"riddle: --except suppressed 2 matches\n")
    assert riddle("check", *options, "list", stdin=data) == expected


def test_url_exception_stops_at_a_public_suffix():
    kept = b"http://evil.pages.dev/x\nevil.pages.dev\n"
    data = kept + b"http://ads.site.dev/x\nhttp://pages.dev/y\n"
    write("allowed", b"https://pages.dev\nhttps://site.dev\n")
    options = ["--kind=mixed", "--except=allowed"]
    assert grep(*options, "-f", write("list", data), stdin=data).out == kept
    assert riddle("check", *options, "list", stdin=data).out == kept
    build(*options, "list", "-o", "list.riddle")
    assert riddle("check", "list.riddle", stdin=kept).out == kept


def test_exception_lists_of_other_kinds():
    write("networks", b"10.0.0.0/8\n")
    write("names", b"good.bad.test\n")
    data = b"good.bad.test\nbad.test\n"
    options = ["--kind=domain", "--except=networks", "--except=names"]
    assert grep(*options, "-f", write("list", b"bad.test\n"), stdin=data).out == b"bad.test\n"
    assert grep("--except=networks", "-e", ".1", stdin=b"10.0.0.1\n9.0.0.1\n").out == b"9.0.0.1\n"


def test_own_exceptions_survive_merges_and_spare_other_feeds():
    write("a.txt", b"||a.test^\n@@||good.a.test^\n@@||fine.b.test^\n||c.test^\n@@||x.c.test^\n")
    write("b.txt", b"b.test\nc.test\n")
    build("--kind=domain", "a.txt", "-o", "a.riddle")
    build("--kind=domain", "a.riddle", "b.txt", "-o", "both.riddle")
    build("--kind=domain", "both.riddle", "a.txt", "-o", "both.riddle")
    data = b"a.test\nfine.b.test\nx.c.test\n"
    for lists in [["-fa.txt", "-fb.txt"], ["-fb.txt", "-fa.riddle"], ["-fboth.riddle"]]:
        assert grep("--kind=domain", *lists, stdin=data + b"good.a.test\n") == Result(0, data)
    results = run_json("check", "both.riddle", "x.c.test", "c.test", "good.a.test")
    names = [[source["name"] for source in result["sources"]] for result in results]
    assert names == [["b.txt"], ["a.txt", "b.txt"]]
    build("--kind=domain", write("dumped", riddle("dump", "a.riddle").out), "-o", "again")
    assert riddle("check", "again", "a.test", "good.a.test").out == b"a.test\n"


def test_sources_keep_each_feeds_label_and_attributes():
    Path("feeds").mkdir()
    write("feeds/a.txt", b"bad.test\nother.test\n")
    write("b.csv", b'host,"the ""tag""",score\nbad.test,APT-X,9\nc2.bad.test,C2,7\n')
    columns = ["--column=host", "--label-column=2", "--label-column=score"]
    build("--kind=domain", *columns, "b.csv", "-o", "b.riddle")
    build("--kind=domain", "feeds/a.txt", "b.riddle", "-o", "all.riddle")
    wide, narrow = run_json("check", "all.riddle", "bad.test", "x.c2[.]bad.test")
    assert wide["label"] == "APT-X"
    attributes = {'the "tag"': "APT-X", "score": "9"}
    assert wide["sources"] == [
        {"name": "a.txt", "entry": "bad.test"},
        {"name": "b.csv", "entry": "bad.test", "label": "APT-X", "attributes": attributes},
    ]
    assert narrow["sources"][0]["label"] == "C2" and narrow["sources"][1:] == wide["sources"]
    counts = [{"name": "a.txt", "entries": 2}, {"name": "b.csv", "entries": 2}]
    assert run_json("info", "all.riddle")[0]["sources"] == counts
    assert run_json("dump", "all.riddle")[0]["sources"] == wide["sources"]


def test_repeated_merges_do_not_grow_the_list():
    write("feed", "Müller\nant\n".encode())
    sizes = []
    build("feed", "-o", "list")
    for _ in range(12):
        build("list", "feed", "-o", "list")
        sizes.append(Path("list").stat().st_size)
    assert len(set(sizes)) == 1
    assert riddle("dump", "list").out == Path("feed").read_bytes()
    assert riddle("check", "list", "Mu\u0308ller").status == 0


def test_ranges_as_keys_against_ipaddress():
    rng = random.Random(1)

    def pick_range():
        first = rng.randrange(4000)
        return first, first + rng.choice([0, 1, 5, 40, 300])

    def format_range(first, last):
        return f"{ipaddress.IPv4Address(first)}-{ipaddress.IPv4Address(last)}"

    ranges = list(dict.fromkeys(pick_range() for _ in range(120)))
    keys = [pick_range() for _ in range(600)]
    text = "".join(f"{format_range(*pair)} ; {i}\n" for i, pair in enumerate(ranges))
    build("--kind=ip", write("list", text.encode()), "-o", "compiled")
    expected = []
    for first, last in keys:
        covering = [(b - a, i) for i, (a, b) in enumerate(ranges) if a <= first and last <= b]
        expected += [[str(i) for _, i in sorted(covering)]] if covering else []
    results = run_json("check", "compiled", *(format_range(*key) for key in keys))
    assert [[source["label"] for source in result["sources"]] for result in results] == expected
    entries = b"".join(
        line.split()[0] + b"\n" for line in riddle("dump", "compiled").out.splitlines()
    )
    assert riddle("check", "-v", "compiled", stdin=entries) == Result(1, b"")


def test_column_needs_a_list_of_text():
    build(write("list", b"ant\n"), "-o", "compiled")
    assert_error(grep("--column=name", "-f", "compiled", stdin=b"ant\n"), b"--column applies to")


def test_check_ignores_padding_unless_exact():
    write("list", b"id7\n")
    keys = "id7 \n id7\nid7\u00a0\n".encode()
    assert riddle("check", "list", stdin=keys) == Result(0, keys)
    assert riddle("check", "-F", "list", stdin=keys) == Result(1, b"")


def test_check_exits_1_only_if_every_key_was_looked_up():
    write("list", b"bad.test\n")
    for key, status in [("localhost", 1), ("10.0.0.0/8", 1), ("7,bad.test", 2), ("a bad.test", 2)]:
        assert riddle("check", "--kind=domain", "list", key).status == status


def test_nested_entries_are_all_counted():
    write("list", b"bad.test\nc2.bad.test\n")
    options = ["--kind=domain", "-f", "list"]
    data = b"q c2.bad.test\n"
    assert grep("--tally", *options, stdin=data).out == b"1\tbad.test\n1\tc2.bad.test\n"
    assert grep("--missing", *options, stdin=data).out == b""


def test_build_leaves_out_excepted_entries():
    write("feed", b"a.good.test # x\nbad.test # y\nevil.pages.dev\n10.1.0.0/16\n11.0.0.0/8\n")
    write("allowed", b"good.test\npages.dev\n10.0.0.0/8\n11.1.1.1\n")
    build("--kind=mixed", "feed", "--except=allowed", "-o", "list")
    assert riddle("dump", "list").out == b"bad.test\ty\nevil.pages.dev\n11.0.0.0/8\n"
    assert_error(riddle("build", "feed", "--except=allowed", "-o", "allowed"), b"would be lost")


@pytest.mark.parametrize("options", ["-n", "-o", "-vc", "--tally", "-w --except=allowed"])
def test_large_compiled_list_with_others_equals_their_merge(options):
    build(write("large", make_numbered_lines(70_000)), "-o", "compiled")
    write("small", b"line 7 of the log\nof the\n99 of\n")
    write("allowed", b"9 of the log\n")
    data = b"".join(make_numbered_lines(70_100).splitlines(True)[::7]) + b"other\n"
    expected = grep(*options.split(), "-f", "large", "-f", "small", stdin=data)
    assert grep(*options.split(), "-f", "compiled", "-f", "small", stdin=data) == expected


@pytest.mark.parametrize("kind", ["text", "mixed"])
def test_large_compiled_list_beside_small_ones_acts_as_one_list(kind):
    """The large list is not merged; the oracle is the text that it was compiled from, which is."""
    shared = [b"bad.test", b"c2.bad.test", b"x.c2.bad.test", b"10.0.0.0/8", b"10.1.0.0/16"]
    shared += [b"10.1.2.3", b"http://bad.test/a", b"http://bad.test/a/b", b"ann@bad.test"]
    shared += [b"absent.test", b"d41d8cd98f00b204e9800998ecf8427e"]
    data = write("data", b"".join(b"at %s now\n" % key for key in shared if b"absent" not in key))
    generator = random.Random(kind)
    options = [f"--kind={kind}", "--column=key", "--label-column=label"]

    def write_list(name, filler_count):
        keys = generator.choices(shared, k=9) + [b"h%d.test" % i for i in range(filler_count)]
        labels = {key: generator.choice([b"", name.encode()]) for key in keys}
        rows = [b"%s,%s\n" % (key, labels[key]) for key in keys]
        return write(name, b"key,label\n" + b"".join(rows))

    write_list("text/large", 66_000)
    Path("compiled").mkdir()
    build(*options, "text/large", "-o", "compiled/large")
    for order in ["a large", "large a", "a large b", "a b large c"]:
        names = [name if name == "large" else write_list(name, 3) for name in order.split()]
        for mode in [["--json"], ["--tally", "--json"], ["--missing"]]:
            expected, actual = (
                grep(*options, *mode, *(f"-f{name}".replace("large", path) for name in names), data)
                for path in ["text/large", "compiled/large"]
            )
            assert actual.status == 0
            assert actual.out.replace(b"compiled/", b"text/") == expected.out


@pytest.mark.parametrize("has_padded_entry", [False, True])
def test_padded_key_is_found_as_it_stands_or_trimmed(has_padded_entry):
    build("-F", write("text", b"ant\n" + b" bee\n" * has_padded_entry), "-o", "list")
    listed = b"ant\n  ant\t\n" + b" " * 40 + b"ant\n" + " \u00a0ant\n\u200bant\n".encode()
    result = riddle("check", "list", stdin=listed + b"   \n  a nt\n bee\n")
    assert result.out == listed + b" bee\n" * has_padded_entry


def test_large_lists_of_different_shapes_give_the_results_of_one():
    """These lists are large enough to get separate indexes."""
    write("names", b"".join(b"%s-%d.test\n" % (b"host" * 30, i) for i in range(35_000)))
    write("digits", b"".join(b"%0128d\n" % i for i in range(35_000)))
    name, number = b"host" * 30 + b"-7.test", b"%0128d" % 7
    data = b"%s %s\nnone\nant %s\n" % (number, name, name)
    arguments = ["-eant", "-fnames", "-fdigits"]
    assert grep("-c", *arguments, stdin=data).out == b"2\n"
    assert grep("-o", *arguments, stdin=data).out.split() == [number, name, b"ant", name]
