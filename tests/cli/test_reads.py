"""FASTQ and FASTA as record formats, paired reads, and --output."""

import gzip
import json
import random
from pathlib import Path

import pytest
from harness import Result, assert_error, grep, search, write

READS = [b"@r1/1\nACGT\n+r1/1\n@III\n", b"@r11/1 r1\nTTGA\n+\n+III\n"]


def wrap(text, width, terminator):
    lines = [text[start : start + width] for start in range(0, len(text), width)]
    return "".join(line + terminator for line in lines or [""])


def make_reads(form, seed, width=10**9, terminator="\n", mate=1):
    """Returns each read's ID, sequence and text. Together they span many chunks."""
    rng = random.Random(seed)
    reads = []
    for number in range(6000):
        length = rng.choice([0, 1, 60, 150, 151]) if number != 4000 else 300_000
        sequence = "".join(rng.choices("ACGT", k=length))
        text = f"r{number}/{mate} GATTACA{terminator}{wrap(sequence, width, terminator)}"
        if form == "fastq":
            qualities = "".join(rng.choices("@+>AI", k=length))
            text = f"@{text}+{terminator}{wrap(qualities, width, terminator)}"
        reads.append((f"r{number}", sequence, (text if form == "fastq" else f">{text}").encode()))
    return reads


def join_reads(reads):
    return b"".join(text for _, _, text in reads)


@pytest.mark.parametrize("form", ["fastq", "fasta"])
@pytest.mark.parametrize(("width", "terminator"), [(10**9, "\n"), (7, "\n"), (60, "\r\n")])
def test_reads_agree_with_brute_force(form, width, terminator):
    reads = make_reads(form, 1, width, terminator)
    data = join_reads(reads)
    write("data", data)
    ids = {f"r{number}" for number in range(0, 6000, 7)}
    by_id = ["--field=id", "-f", write("ids", "\n".join(ids).encode())]
    assert grep(*by_id, "-j1", "data") == Result(0, join_reads(r for r in reads if r[0] in ids))
    expected = join_reads(read for read in reads if read[0] not in ids)
    assert grep(*by_id, "-v", "-j3", stdin=gzip.compress(data, 1)) == Result(0, expected)

    expected = join_reads(read for read in reads if "GATTACA" in read[1])
    assert grep("--field=sequence", "-j3", "GATTACA", "data") == Result(0, expected)
    result = grep("--field=sequence", "--json", "GATTACA", "data")
    offsets = [json.loads(line)["offset"] for line in result.out.splitlines()]
    assert len(offsets) == sum(read[1].count("GATTACA") for read in reads)
    for offset in offsets:
        assert data[offset] == ord("G")
        assert data[offset : offset + 11].translate(None, b"\r\n").startswith(b"GATTACA")


@pytest.mark.parametrize("entry", [b"r1", b"@r1", b">r1", b"r1/1", b"@r1/2"])
def test_an_id_matches_whole_in_any_form(entry):
    data, entries = b"".join(READS), entry + b"\nr2\n"
    assert search(entries, data, "-v", "--field=id") == Result(0, READS[1])
    assert search(entries, data, "--field=id", "--tally").out == b"1\t%s\n" % entry
    assert search(entries, data, "--field=id", "--missing").out == b"r2\n"


def test_fields_of_a_read():
    data = b"".join(READS)
    assert search(b"r1\n", data, "-c", "--field=header").out == b"2\n"
    assert search(b"r1\nTG\n", data, "-o", "--field=id", "--field=sequence").out == b"r1\nTG\n"
    assert search(b"III\n", data, "--format=fastq") == Result(1, b"")
    assert_error(search(b"r1\n", data, "--field=name"), b"reads have id, header and sequence")


@pytest.mark.parametrize("size", range(2, len(READS[1]) - 1))
def test_a_truncated_read_is_an_error(size):
    result = search(b"r1\n", READS[0] + READS[1][:size], "--field=id")
    assert_error(result, b"data:5: the read")
    assert result.out == READS[0]


def write_mates(form="fastq"):
    mates = [make_reads(form, mate, mate=mate) for mate in (1, 2)]
    write("r1.gz", gzip.compress(join_reads(mates[0]), 1))
    write("r2", join_reads(mates[1]))
    return mates


@pytest.mark.parametrize("form", ["fastq", "fasta"])
def test_a_pair_is_selected_if_either_mate_matches(form):
    pairs = list(zip(*write_mates(form), strict=True))
    selected = [pair for pair in pairs if any("GATTACA" in read[1] for read in pair)]
    arguments = ["--paired", "--field=sequence", "GATTACA", "r1.gz", "r2"]
    assert grep(*arguments, "-j3") == Result(0, b"".join(map(join_reads, selected)))
    assert grep(*arguments, "-vc").out == b"%d\n" % (len(pairs) - len(selected))
    assert grep(*arguments, "--output=o1.gz", "--output=o2") == Result(0, b"")
    assert gzip.decompress(Path("o1.gz").read_bytes()) == join_reads(pair[0] for pair in selected)
    assert Path("o2").read_bytes() == join_reads(pair[1] for pair in selected)
    assert grep("--paired", "--field=id", "--tally", "r7", "r1.gz", "r2").out == b"1\tr7\n"


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (READS[0], b"out of step: r2 ends after 1 reads"),
        (b"", b"out of step: r2 ends after 0 reads"),
        (READS[0] * 2, b'out of step: read 2 is "r11" and "r1"'),
        (READS[0] + READS[1][:-3], b"r2: read 2: the read is truncated"),
        (b">r1\nACGT\n", b"r2: read 1: expected a FASTQ header"),
    ],
)
def test_mates_out_of_step_leave_the_output_as_it_was(second, cause):
    files = [write("r1", b"".join(READS)), write("r2", second)]
    outputs = [f"--output={write('o1', b'old')}", "--output=o2"]
    assert_error(grep("--paired", "--field=id", "r1", *files, *outputs), cause)
    assert sorted(path.name for path in Path().iterdir()) == ["o1", "r1", "r2"]
    assert Path("o1").read_bytes() == b"old"


@pytest.mark.parametrize("ending", [b" \n", b"\t \r\n", b"\n  \n"])
def test_trailing_blanks_are_not_part_of_a_wrapped_sequence(ending):
    text = b">s\nAAAACC\nGGA\nTTT\n".replace(b"\n", ending)
    result = grep("-ob", "--field=sequence", "-e", "ACCG", "-e", "GAT", write("reads", text))
    assert result.out == b"%d:ACCG\n%d:GAT\n" % (text.index(b"ACC"), text.index(b"GA"))


def test_mates_cannot_share_an_output_file():
    files = [write(name, b"".join(READS)) for name in ["r1", "r2"]]
    outputs = ["--output=out", "--output=./out"]
    assert_error(grep("--paired", "--field=id", "r1", *files, *outputs), b"both --output files")


def test_list_of_whole_headers_is_no_list_of_ids():
    reads = write("reads", b"".join(READS))
    assert_error(grep("-v", "--field=id", "@r11/1 r1", reads), b"which no read ID has")
    assert grep("--field=header", "r11/1 r1", reads).out == READS[1]


def test_output_may_replace_its_input():
    assert (
        search(b"ann\n", b"id,name\n1,ann\n2,bo\n", "-v", "--field=name", "--output=data").status
        == 0
    )
    assert Path("data").read_bytes() == b"id,name\n2,bo\n"
