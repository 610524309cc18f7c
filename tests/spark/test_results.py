"""The job's result is one process's, byte for byte."""

import os
import random
from pathlib import Path

import pytest
from cluster import Cluster, compile_list, read_parts, run_single_process
from harness import RIDDLE, compress, make_numbered_lines, write

ENTRIES = "zebra\nant\nAnt\nélan\nant hill\ntab\tbed\nunseen\n".encode() + b"\xffraw\n"
WORDS = [*ENTRIES.split(b"\n")[:6], *"ANT ÉLAN pant anthem dull".encode().split(), b"\xffraw"]
SEPARATORS = [b" ", b"\n", b"\n", b"\r\n", b"\r", b"\0", b"\xc3", b"\n\n", b"\n\xef\xbb\xbf"]


def make_irregular_text(seed: int, words: int) -> bytes:
    rng = random.Random(seed)
    return b"".join(rng.choice(WORDS) + rng.choice(SEPARATORS) for _ in range(words))


def write_irregular_files() -> list[str]:
    utf16_text = "ant\r\nélan and a zebra\n" * 300
    files = {
        "big": b"\xef\xbb\xbfant\n" + make_irregular_text(1, 4000) + b" ant",
        "empty": b"",
        "gzip with no suffix": compress("gzip", make_irregular_text(2, 20000)),
        "long line": b"ant " * 4000 + b"\nzebra",
        "plain.gz": b"ant",
        "sub/dull": b"dull\n" * 10,
        "sub/utf16": utf16_text.encode("utf-16"),
        "sub/xz": compress("xz", make_irregular_text(3, 20000)),
        "sub/zstd": compress("zstd", make_irregular_text(4, 20000)),
    }
    return [write(f"data/{name}", content) for name, content in files.items()]


@pytest.mark.parametrize(
    "options",
    [
        *("", "-i -w", "-x", "-v -x", "-o -H", "-z", "--except=allowed"),
        *("--tally", "--tally -i -w --except=allowed", "--tally -x", "--tally -x -a"),
        "--missing -i",
    ],
)
def test_irregular_data(cluster: Cluster, options: str) -> None:
    compile_list(ENTRIES, "-F")
    write("allowed", b"anthem\n")
    files = write_irregular_files()
    expected = run_single_process(*options.split(), files=files)
    assert expected
    assert cluster.grep(*options.split(), "--split-size=8K", "data") == expected


def test_a_large_file_is_split(cluster: Cluster) -> None:
    compile_list(b"line\n")
    write("data", make_numbered_lines(3000))
    assert cluster.grep("--split-size=16K", "data") == make_numbered_lines(3000)
    assert [bool(part) for part in read_parts()] == [True] * 4


def test_a_split_that_starts_with_a_magic_number_is_text(cluster: Cluster) -> None:
    compile_list(b"ant\n")
    starts = [b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\x1f\x8b\x08", b"BZh91AY&SY"]
    data = b"".join((start + b"ant").ljust(15) + b"\n" for start in starts)
    assert cluster.grep("--split-size=16", write("data", data)) == data
    assert len(read_parts()) == len(starts)


def test_many_small_files_with_odd_names(cluster: Cluster) -> None:
    compile_list(b"ant\n", name="a list #1, 100%.riddle")
    os.link("a list #1, 100%.riddle", "list.riddle")
    names = ["-v", "a b", "a,b", "a:b", "[*]?{x}", "%41#", "new\nline", "é", os.fsdecode(b"\xff")]
    names += [str(number) for number in range(900)]
    files = [write(f"data/{name}", b"no\nant %d" % index) for index, name in enumerate(names)]
    for hidden in "_SUCCESS", ".part.crc", "_temporary/0":
        write(f"data/{hidden}", b"ant\n")
    cluster.run(
        "-H", "-f", "a list #1, 100%.riddle", "--output=out", Path("data").absolute().as_uri()
    )
    assert b"".join(read_parts()) == run_single_process("-H", files=sorted(files, key=os.fsencode))
    assert len(read_parts()) == 3


@pytest.mark.parametrize("options", [[], ["--tally"]])
def test_no_match_is_a_complete_and_empty_result(cluster: Cluster, options: list[str]) -> None:
    compile_list(b"ant\n")
    os.mkdir("nothing")
    assert cluster.grep(*options, "--split-size=1K", write("data", make_numbered_lines(100))) == b""
    assert cluster.grep(*options, "nothing") == b""


def test_a_tally_of_typed_entries_is_in_list_order(cluster: Cluster) -> None:
    compile_list(b"z.test # label\n192.0.2.0/24\nsome text\na.test\n", "--kind=mixed")
    write("data", b"A.test www.z.test\n192.0.2.7 some text\nnot-a.test a.test\n" * 50)
    tally = cluster.grep("--tally", "--split-size=1K", "data")
    assert tally == b"50\tz.test\n50\t192.0.2.0/24\n50\tsome text\n100\ta.test\n"
    assert tally == run_single_process("--tally", files=["data"])


def test_an_installed_program(cluster: Cluster) -> None:
    compile_list(ENTRIES, "-F")
    write("data", "ÉLAN\nANT\n".encode())
    assert cluster.grep("-i", "--executor-riddle", RIDDLE, "data") == "ÉLAN\nANT\n".encode()


def test_heavy_output_takes_little_memory(cluster: Cluster) -> None:
    """Each of two tasks pipes 160 MB in and out, and no worker grows to that."""
    compile_list(b"absent\n")
    block, size = make_numbered_lines(50_000), 160 << 20
    with open("data", "wb") as data:
        data.writelines([block] * (2 * size // len(block)))

    def get_max_worker_memory() -> int:
        def get_peak_memory(_: int) -> int:
            status = Path("/proc/self/status").read_text()
            return int(status.split("VmHWM:")[1].split()[0]) << 10

        peaks: list[int] = cluster.spark.parallelize(range(4), 4).map(get_peak_memory).collect()
        return max(peaks)

    initial_memory = get_max_worker_memory()
    assert cluster.grep("-v", f"--split-size={size}", "data") == Path("data").read_bytes()
    assert get_max_worker_memory() - initial_memory < size / 2
    for large in Path("data"), *Path("out").iterdir():
        large.unlink()
