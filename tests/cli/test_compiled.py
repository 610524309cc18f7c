"""riddle build, info, dump and check; filters; several lists; exceptions."""

import gzip
import json
import os
import resource
import signal
import time
from pathlib import Path

import pytest
from harness import UTF8, Result, assert_error, grep, make_numbered_lines, riddle, start, write


def build(name, entries, *options, **run_options):
    result = riddle("build", *options, write(f"{name}.txt", entries), "-o", name, **run_options)
    assert result.status == 0, result.err
    return name


ENTRIES = "line 7\nLine 88 of\n9 of the log\nline 7\nÉté\n".encode() + b"x" * 300 + b"\n"


@pytest.mark.parametrize("extra", [b"", make_numbered_lines(50_000)[::-1], b"y" * 3000], ids=len)
def test_compiled_list_gives_the_results_of_its_text(extra):
    build("list", ENTRIES + extra)
    write("data", make_numbered_lines(1000) + "été\nline 7\n".encode() + b"y" * 3001)
    for options in ["-n", "-i", "-ow", "-x", "-vc", "--tally", "--missing", "-i --tally"]:
        for env in [None, UTF8]:
            expected = grep(*options.split(), "-f", "list.txt", "data", env=env)
            assert grep(*options.split(), "-f", "list", "data", env=env) == expected
    packed = gzip.compress(Path("list").read_bytes(), 1)
    assert grep("-f", "-", "data", stdin=packed) == grep("-f", "list.txt", "data")


def test_check():
    for source in [build("list", b"ant\nbee\n"), "list.txt"]:
        assert riddle("check", source, "ant", "an", "ANT", "bee") == Result(0, b"ant\nbee\n")
        assert riddle("check", "-i", source, "ANT") == Result(0, b"ANT\n")
        assert riddle("check", "-v", source, stdin=b"ant\r\ncow\r\n") == Result(0, b"cow\r\n")
        assert riddle("check", source, "ant hill") == Result(1, b"")
    keys = make_numbered_lines(200_000)
    half = b"".join(keys.splitlines(True)[::2])
    assert riddle("check", "-j3", build("half", half), stdin=keys).out == half
    result = riddle("check", "--kind=ip", write("nets", b"10.0.0.0/8\n"), "10.0.0.1 x")
    assert result.status == 2 and b"1 of the keys cannot be" in result.err


def test_list_records_its_options():
    env = UTF8 | {"SOURCE_DATE_EPOCH": "1000000000"}
    options = ["-i", "--name=Test list", "--expires=2d", "--seed=1"]
    os.rename(build("a", "\ufeffÉté\r\n\r\nant".encode(), *options, "-j2", env=env), "b")
    build("a", "Été\nété\nant\n".encode(), *options, "-j1", env=env)
    assert Path("a").read_bytes() == Path("b").read_bytes()
    info = json.loads(riddle("info", "--json", "a").out)
    assert (info["name"], info["entries"], info["serial"]) == ("Test list", 2, 10**9)
    assert info["size"] == os.path.getsize("a") and info["expires"] == "2001-09-11T01:46:40Z"
    warning = b"riddle: a: warning: the list expired at 2001-09-11T01:46:40Z\n"
    assert grep("-f", "a", stdin="ÉTÉ\n".encode()) == Result(0, "ÉTÉ\n".encode(), warning)
    assert riddle("check", "a", "ÉTÉ").status == 0
    assert (
        abs(json.loads(riddle("info", "--json", build("c", b"x")).out)["serial"] - time.time()) < 60
    )
    assert grep("-c", "-f", build("d", b"\n", "--verbatim"), stdin=b"a\nb\n").out == b"2\n"


def test_several_lists():
    build("names", b"bad.test # one\n", "--kind=domain")
    build("folded", b"Ant\n", "-i")
    build("plain", b"Bee\nbad\n")
    lists = ["-f", "names", "-f", "folded", "-f", "plain", "-f", "plain.txt", "-e", "cow"]
    data = b"ANT BEE Bee a.bad.test\n"
    matches = map(json.loads, grep(*lists, "--json", stdin=data).out.splitlines())
    assert [(match["entry"], match["list"], match.get("label")) for match in matches] == [
        ("Ant", "folded", None),
        ("Bee", "plain", None),
        ("bad.test", "names", "one"),
        ("bad", "plain", None),
    ]
    assert grep(*lists, "--missing", stdin=data).out == b"cow\n"
    assert riddle("build", "names", "plain", "plain.txt", "-o", "names").status == 0
    assert riddle("dump", "names").out == b"bad.test\tone\nBee\nbad\n"
    assert_error(riddle("build", "folded", "plain", "-o", "out"), b"give -i")


def test_exceptions():
    build("names", b"bad.test\n", "--kind=domain")
    data = b"a.good.bad.test\nbad.test\ngood.bad.test x.bad.test\n"
    allowed = write("allowed", b"good.bad.test\n")
    assert (
        grep("-o", "-f", "names", "--except", allowed, stdin=data).out == b"bad.test\nx.bad.test\n"
    )
    assert riddle("check", "-v", "names", "--except", allowed, stdin=data[:25]).out == data[:16]
    words = write("words", b"sunset\n")
    assert (
        grep("-n", "sun", "--except", words, stdin=b"sunset\nsunset sun\n").out == b"2:sunset sun\n"
    )


def test_bloom_filter():
    keys = make_numbered_lines(400_000)
    half = keys[: keys.index(b"line 200000")]
    assert riddle("build", "--bloom=1%", "-", "-o", "filter", stdin=half).status == 0
    assert os.path.getsize("filter") < 200_000 * 10.4 / 8
    result = riddle("check", "filter", stdin=keys)
    assert result.out.startswith(half) and b"approximate" in result.err
    assert 1500 < result.out.count(b"\n") - 200_000 < 2200
    assert grep("-x", "-f", "filter", stdin=keys).out == result.out
    info = json.loads(riddle("info", "--json", "filter").out)
    assert 0.008 < info["false_positive_rate"] <= 0.01 and 0.4 < info["fill"] < 0.6
    for arguments, cause in [
        ("grep -f filter", b"grep -x"),
        ("grep -x --tally -f filter", b"no entries to count"),
        ("grep -xi -f filter", b"built with -i"),
        ("grep a --except filter", b"would hide"),
        ("dump filter", b"keeps no entries"),
        ("build filter -o out", b"no entries to merge"),
    ]:
        assert_error(riddle(*arguments.split()), cause)
    build("typed", b"bad.test\n1.2.3.4\n", "--kind=mixed", "--bloom=1e-9")
    data = b"a.bad.test\n1.2.3.4:80\n1.2.3.5\n"
    assert grep("-c", "-f", "typed", stdin=data).out == b"2\n"
    ranged = riddle("build", "--kind=ip", "--bloom=1%", "-", "-o", "out", stdin=b"10.0.0.0/8\n")
    assert_error(ranged, b":1: a Bloom filter cannot hold")


def test_corruption_gives_an_error_or_the_correct_result():
    whole = Path(build("list", make_numbered_lines(5000))).read_bytes()
    key = "line 4321 of the log"
    statuses = set()
    for offset in [
        *range(9),
        100,
        1460,
        *range(2000, len(whole), len(whole) // 25),
        len(whole) - 1,
    ]:
        write("flipped", whole[:offset] + bytes([whole[offset] ^ 4]) + whole[offset + 1 :])
        for name in ["flipped", write("cut", whole[: max(offset, 1)])]:
            assert_error(grep("-f", name), b"corrupt or truncated")
            assert_error(riddle("check", name, stdin=b"a\n"), b"corrupt or truncated")
        result = riddle("check", "flipped", key)
        assert result.status == 2 or result.out == key.encode() + b"\n"
        statuses.add(result.status)
    assert statuses == {0, 2}


def count_written_bytes(process_id):
    try:
        fields = Path(f"/proc/{process_id}/io").read_text().split()
    except OSError:  # The process has exited.
        return 0
    return int(fields[fields.index("wchar:") + 1])


def test_a_kill_or_a_full_disk_leaves_the_old_file():
    old = Path(build("list", b"old\n")).read_bytes()
    write("large", make_numbered_lines(300_000))

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    full = riddle("build", "large", "-o", "list", preexec_fn=limit, restore_signals=False)
    assert_error(full, b"list: File too large")
    assert sorted(os.listdir()) == ["large", "list", "list.txt"]
    assert Path("list").read_bytes() == old

    interrupted_count = 0
    for _ in range(20):
        write("list", old)
        with start("build", "large", "-o", "list") as process:
            while process.poll() is None and not count_written_bytes(process.pid):
                pass
            process.kill()
        if Path("list").read_bytes() == old:
            assert process.returncode == -signal.SIGKILL
            interrupted_count += 1
            break
        assert riddle("dump", "list").out == Path("large").read_bytes()
    assert interrupted_count


def test_bad_arguments():
    write("text", b"ant\n")
    assert_error(riddle("build", "text", "-o", "./text"), b"would be lost")
    assert_error(riddle("build", "text"), b"no -o FILE")
    assert_error(riddle("build", "text", "-o", "out", "--expires=2027-02-30"), b"invalid expiry")
    assert_error(riddle("info", "text"), b"not a compiled list")
    assert_error(riddle("check", "-"), b"give the keys as arguments")
