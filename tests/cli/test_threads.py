"""Inputs of many chunks: GNU grep's output, on any number of threads."""

import gzip
import random
import select

import pytest
from harness import (
    ROOT,
    THREAD_SANITIZED,
    Result,
    assert_error,
    compress,
    gnu_grep,
    grep,
    make_numbered_lines,
    riddle,
    run,
    search,
    start_grep,
    write,
)

OPTIONS = ["-c", "-vc", "-nb", "-v", "-vn", "-ob", "-nC2", "-nB30000", "-A30000", "-vnC1", "-l"]
OPTIONS += ["-m900 -nA3", "-cm900", "-x", "-iw --color=always"]
if THREAD_SANITIZED:
    # ThreadSanitizer checks every byte that memrchr could have read, for each line of context.
    OPTIONS.remove("-nB30000")


@pytest.fixture(scope="module")
def large_text():
    rng = random.Random(1)
    lines = make_numbered_lines(150_000).splitlines()
    for _ in range(3):
        lines[rng.randrange(len(lines))] = b"long " * rng.randint(40_000, 100_000) + b"line 77 "
    return b"\n".join(lines) + b"\nline 77"


ENTRIES = b"line 77\n99 of\nline 149999 of the log\n"


@pytest.mark.parametrize("options", OPTIONS)
def test_one_large_file(large_text, options):
    arguments = [*options.split(), "-f", write("list", ENTRIES)]
    expected = gnu_grep(*arguments, write("data", large_text))
    for threads in ["-j1", "-j2", "-j5"]:
        assert grep(threads, *arguments, "data") == expected
    if options != "-l":
        assert grep("-j3", *arguments, stdin=large_text) == expected
        assert grep("-j3", *arguments, stdin=gzip.compress(large_text, 1)) == expected


@pytest.mark.parametrize("options", ["-c", "-vc", "-nbA1", "-ob", "-x", "-cm900"])
@pytest.mark.parametrize("ending", [b"", b"\n", b"\nline 77\0line 77\n" + b"x" * 500_000], ids=len)
def test_a_file_large_enough_to_be_mapped(large_text, options, ending):
    arguments = [*options.split(), "-f", write("list", ENTRIES)]
    expected = grep("-j1", *arguments, "--label=data", stdin=large_text * 3 + ending)
    for threads in ["-j1", "-j3"]:
        assert grep(threads, *arguments, write("data", large_text * 3 + ending)) == expected


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_utf16_and_utf32(large_text, encoding):
    # In both byte orders, adjacent characters contain the bytes of an LF across their boundary.
    text = large_text.decode().replace("of", "of \u0a00\u0100\u0a00 \U0001000a\udc00\ud800 語")
    encoded = f"\ufeff{text}".encode(encoding, "surrogatepass")
    write("plain", text.replace("\udc00\ud800", "\ufffd\ufffd").encode())
    expected = gnu_grep("-nb", "-f", write("list", ENTRIES), "plain")
    assert grep("-j3", "-nb", "-f", "list", write("data", encoded)) == expected
    assert grep("-j3", "-nb", "-f", "list", stdin=gzip.compress(encoded, 1)) == expected
    assert riddle("uniq", "-j3", "data") == riddle("uniq", "-j1", "plain")
    assert_error(grep("-j3", "-f", "list", write("data", encoded + b"\0")), b"data is truncated")


@pytest.mark.parametrize("options", ["--tally", "--missing", "--json"])
def test_tally_missing_and_json(large_text, options):
    expected = search(ENTRIES + b"absent\n", large_text, "-j1", options)
    assert expected.status == 0
    assert grep("-j4", options, "-f", "list", "data") == expected


@pytest.mark.parametrize("options", ["-c", "-n", "-v", "-C1", "-L"])
def test_many_files(large_text, options):
    rng = random.Random(2)
    for number in range(200):
        start = rng.randrange(len(large_text))
        write(f"tree/{number % 7}/{number}", large_text[start : start + rng.choice([0, 900, 9000])])
    write("tree/3/large", large_text * (1 if options == "-v" else 8))
    arguments = [options, "-r", "-f", write("list", ENTRIES), "tree", "missing", "-"]
    assert grep("-j4", *arguments, stdin=ENTRIES) == gnu_grep(*arguments, stdin=ENTRIES)


@pytest.mark.parametrize("tool", ["gzip", "bzip2"])
def test_a_large_compressed_file_among_small_ones(tool):
    rng = random.Random(4)
    text = b"".join(
        b"line %d of %s\n" % (i, rng.randbytes(60).hex().encode()) for i in range(20_000)
    )
    names = [write(f"small{number}", b"line 77 of\n") for number in range(150)]
    names.insert(100, write("large", text))
    arguments = ["-n", "-f", write("list", ENTRIES), *names]
    expected = gnu_grep(*arguments)
    write("large", compress(tool, text))
    assert grep("-j4", *arguments) == expected


@pytest.mark.parametrize("glob", ["*", "*7"])
def test_a_tree_of_many_directories(glob):
    rng = random.Random(3)
    for number in range(1500):
        directories = rng.choices("abcde", k=rng.randrange(5))
        write("/".join(["tree", *directories, str(number)]), b"ant\n")
    arguments = ["-r", f"--include={glob}", "ant", "tree/a", "tree", "missing", "tree/b"]
    for threads in ["-j1", "-j4"]:
        assert grep(threads, *arguments) == gnu_grep(*arguments)


def test_a_large_list():
    entries = b"".join(b"line %d of\n" % number for number in range(0, 300_000, 3))
    assert search(entries, make_numbered_lines(90_000), "-j4", "-c").out == b"30000\n"


@pytest.mark.parametrize("threads", ["-j1", "-j3"])
def test_a_late_nul(threads):
    data = b"ant 1\n" + make_numbered_lines(100_000) + b"ant 2\nbee\0ant 3\nant 4\n"
    notice = b"riddle: data: binary file matches; give -a to print its lines\n"
    assert search(b"ant\n", data, threads) == Result(0, b"ant 1\nant 2\n", notice)
    assert search(b"ant\n", data, threads, "-c").out == b"4\n"
    assert search(b"ant\n", data, threads, "-I") == Result(1, b"")
    assert grep(threads, "-I", "ant", stdin=data) == Result(0, b"ant 1\nant 2\n")


@pytest.mark.parametrize("earlier_line_count", [0, 200_000])
def test_a_live_pipe_shows_each_match_as_it_comes(earlier_line_count):
    process = start_grep("-j2", "-w", "ant")
    process.stdin.write(make_numbered_lines(earlier_line_count))
    for line in [b"ant\n", b"an ant\n", b"ant hill\n"]:
        process.stdin.write(line)
        assert select.select([process.stdout], [], [], 60)[0]
        assert process.stdout.read(100) == line
    assert process.communicate(timeout=60) == (b"", b"")


@pytest.mark.parametrize("option", ["-q", "-m1", "-l"])
def test_an_open_pipe_does_not_delay_the_exit(option):
    with start_grep("-j2", option, "ant") as process:
        process.stdin.write(make_numbered_lines(200_000) + b"ant\n")
        assert process.wait(timeout=60) == 0


@pytest.mark.parametrize("options", [[], ["-c"]])
def test_uniq_keeps_the_order(options):
    data = write("data", b"".join(b"%d\n" % (n * n % 90_001) for n in range(400_000)))
    single_threaded = riddle("uniq", "-j1", *options, data)
    assert single_threaded.out.count(b"\n") == 45_001
    assert riddle("uniq", "-j4", *options, data) == single_threaded


def test_unseal_gives_only_what_precedes_the_corruption():
    key, data = ROOT / "tests/samples/test-only.key", random.Random(1).randbytes(40 << 16)
    sealed = bytearray(riddle("seal", "-j4", "--key", key, "-o", "-", write("data", data)).out)
    unseal = ["unseal", "-j4", "--key", key, "-o", "-"]
    assert riddle(*unseal, write("sealed", sealed)) == Result(0, data)
    sealed[(22 << 16) + 9000] ^= 1
    result = riddle(*unseal, write("sealed", sealed))
    assert (result.status, result.out) == (1, data[: 22 << 16])


def test_xz_in_many_blocks(large_text):
    compressed = run(["xz", "-0", "-T2", "--block-size=200KiB"], stdin=large_text).out
    complete = search(ENTRIES, large_text, "-n")
    assert search(ENTRIES, compressed, "-n", "-j3") == complete
    nested = gzip.compress(compressed)[:-5000]
    for corrupt in compressed[:-5000], compressed[:-5000] + bytes(9) + compressed[-4991:], nested:
        single_threaded = search(ENTRIES, corrupt, "-n", "-j1")
        assert single_threaded.status == 2 and complete.out.startswith(single_threaded.out[:20_000])
        assert search(ENTRIES, corrupt, "-n", "-j3") == single_threaded


@pytest.mark.parametrize("options", ["-n", "-nw", "-c"])
def test_a_long_list_that_most_lines_match(options):
    rng = random.Random(1)
    words = [rng.randbytes(rng.randint(4, 7)).hex().encode() for _ in range(200_000)]
    lines = [b" ".join(rng.choices(words, k=rng.randint(0, 8))) for _ in range(20_000)]
    arguments = [options, "-f", write("list", b"\n".join(words[:140_000]))]
    arguments.append(write("data", b"\n".join(lines)))
    assert grep(*arguments) == gnu_grep(*arguments)


def generate_feed_lines(rng, count):
    """Most lines are plain; the rest are rare enough that some chunks of the file have none."""
    for number in range(count):
        name, address = (
            f"host{number}.test",
            f"10.{number >> 16}.{number >> 8 & 255}.{number & 255}",
        )
        common_lines = [
            name,
            f"{address}\tlabel {number % 9}",
            f"{number:032x}",
            f"http://{name}/a",
        ]
        rare = ["", "# note", "||ads.test/banner", f"0.0.0.0 a.{name} b.{name} # two", "-"]
        yield rng.choice(rare if rng.randrange(4000) == 0 else common_lines)


def generate_table_lines(rng, count, delimiter):
    long_field = '"' + "spans two chunks\n" * 15_000 + '"'
    rare = ['"two\nlines"', '5" disk', long_field, f"a{delimiter}b"]
    yield from ["Blocked names", delimiter.join(["id", "name", "note"])]
    for number in range(count):
        note = rng.choice(rare) if rng.randrange(9000) == 0 else f'"note {number % 9}"'
        name = "" if rng.randrange(20_000) == 0 else f"host{number}.test"
        yield delimiter.join([str(number), name, note])


@pytest.mark.parametrize("form", ["feed", ",", "\t"])
def test_a_large_feed_reads_as_on_one_thread(form):
    rng = random.Random(4)
    lines = (
        generate_feed_lines(rng, 90_000)
        if form == "feed"
        else generate_table_lines(rng, 90_000, form)
    )
    write("feed", "\r\n".join(lines).encode())
    options = ["--kind=mixed"] + (
        [] if form == "feed" else ["--column=name", "--label-column=note"]
    )

    def build_list(threads):
        result = riddle("build", threads, *options, "feed", "-o", "out.riddle")
        return result.status, result.err, riddle("dump", "out.riddle").out

    expected = build_list("-j1")
    assert expected[0] == 0
    assert b"skipped" in expected[1]
    assert expected[2].count(b"\n") > 89_000
    assert build_list("-j3") == expected


def test_an_error_late_in_a_large_feed_names_its_line():
    write("feed", b"10.0.0.1\n" * 200_000 + b"10.0.0.0/8\n" + b"10.0.0.2\n" * 50_000)
    result = riddle("build", "-j3", "--kind=ip", "--bloom=1%", "feed", "-o", "out")
    assert_error(result, b"feed:200001: a Bloom filter cannot hold a range")
    write("feed", b"a,b\n" + b"1,2\n" * 400_000 + b'3,"4\n' + b"5,6\n" * 100_000)
    result = riddle("build", "-j3", "--column=b", "feed", "-o", "out")
    assert_error(result, b"feed:400002: a quote is not closed")
