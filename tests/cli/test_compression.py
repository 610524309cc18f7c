"""Compressed data is read to its end, or the command fails: never a silent miss."""

import bz2
import gzip
import lzma
import random
import struct
import zlib
from functools import cache, partial

import pytest
from archives import BGZF_END_MARKER, flip_bit, make_bgzf
from harness import (
    Result,
    assert_error,
    compress,
    grep,
    make_numbered_lines,
    riddle,
    search,
    start_grep,
    write,
)

COMPRESSORS = {
    "gzip": partial(gzip.compress, compresslevel=1),
    "bgzf": make_bgzf,
    "zstd": partial(compress, "zstd"),
    "xz": partial(lzma.compress, preset=0),
    "lzma": partial(lzma.compress, format=lzma.FORMAT_ALONE, preset=0),
    "bzip2": partial(bz2.compress, compresslevel=1),
    "lz4": partial(compress, "lz4"),
}
LARGE_TEXT = make_numbered_lines(100_000)


@cache
def compress_large_text(name):
    return COMPRESSORS[name](LARGE_TEXT)


@pytest.mark.parametrize("name", COMPRESSORS)
@pytest.mark.parametrize("threads", ["-j1", "-j3"])
def test_whole_text_from_file_and_pipe(name, threads):
    copy_count = 1 if name == "lzma" else 2
    data = compress_large_text(name) * copy_count
    expected = Result(0, LARGE_TEXT * copy_count)
    assert grep(threads, "line", write("data", data)) == expected
    assert grep(threads, "line", stdin=data) == expected


@pytest.mark.parametrize("name", COMPRESSORS)
def test_empty_text_and_list(name):
    assert search(b"ant\n", COMPRESSORS[name](b""), "-vc") == Result(1, b"0\n")
    assert search(COMPRESSORS[name](b"ant\n"), b"bee\nan ant\n") == Result(0, b"an ant\n")


def test_lzip():
    filters = [{"id": lzma.FILTER_LZMA1, "dict_size": 1 << 16}]
    body = lzma.compress(b"ant\n", lzma.FORMAT_RAW, filters=filters)
    data = b"LZIP\x01\x10" + body + struct.pack("<IQQ", zlib.crc32(b"ant\n"), 4, len(body) + 26)
    assert search(b"ant\n", data * 2) == Result(0, b"ant\nant\n")
    assert_error(search(b"ant\n", data[:-1]), b"the lzip data is truncated")


def test_bzip2_blocks_with_runs_and_random_bytes():
    rng = random.Random(1)
    parts = [rng.randbytes(250_000), b"a" * 9_000_000, b"1AY&SY" * 30_000, rng.randbytes(99_999)]
    text = b"x" + b"\n".join(parts) + b"\n"
    data = bz2.compress(text, 1) + bz2.compress(b"") + bz2.compress(b"last\n")
    assert grep("-a", "-j3", "", write("data", data)) == Result(0, text + b"last\n")


@pytest.mark.parametrize("name", COMPRESSORS)
def test_truncation_at_any_byte(name):
    data = COMPRESSORS[name](make_numbered_lines(2))
    paths = [write(f"data{size}", data[:size]) for size in range(14, len(data))]
    result = grep("-c", "absent", *paths)
    assert (result.status, result.out) == (2, b"")
    assert result.err.count(b" data is truncated") == len(paths)
    assert_error(search(data[:-1], b"ant\n"), b" data is truncated")


@pytest.mark.parametrize("name", COMPRESSORS)
@pytest.mark.parametrize("threads", ["-j1", "-j2"])
def test_corruption(name, threads):
    data = compress_large_text(name)
    for corrupt in [flip_bit(data, len(data) * 4 // 5), data[:-3], data + b"uncompressed text"]:
        assert_error(search(b"absent\n", corrupt, threads), b" data is ")


@pytest.mark.parametrize("name", ["gzip", "zstd", "xz", "bzip2", "lz4"])
@pytest.mark.parametrize("threads", ["-j1", "-j2"])
def test_corrupt_trailer(name, threads):
    data = compress_large_text(name)
    assert_error(search(b"absent\n", flip_bit(data, len(data) - 2), threads), b" data is corrupt")


@pytest.mark.parametrize("threads", ["-j1", "-j2"])
def test_bgzf_cut_at_a_block_boundary(threads):
    for data in [make_bgzf(b"line\n"), compress_large_text("bgzf")]:
        result = grep(threads, "line", write("data", data.removesuffix(BGZF_END_MARKER)))
        assert_error(result, b"data: the gzip data is truncated: the BGZF end-of-file marker")
        assert result.out == gzip.decompress(data)


@pytest.mark.parametrize("threads", ["-j1", "-j2"])
def test_xz_with_an_unknown_check(threads):
    data = bytearray(lzma.compress(b"ant\n", check=lzma.CHECK_CRC32))
    data[7] = data[-3] = 2  # a reserved type with the size of CRC32
    data[8:12] = struct.pack("<I", zlib.crc32(data[6:8]))
    data[-12:-8] = struct.pack("<I", zlib.crc32(data[-8:-2]))
    assert_error(search(b"ant\n", data, threads), b"unknown type of integrity check")


@pytest.mark.parametrize("flag", [0x20, 0x40, 0x80])
def test_gzip_with_a_reserved_flag(flag):
    member = gzip.compress(b"ant\n")
    flagged = member[:3] + bytes([flag]) + member[4:]
    for data in [flagged, member + flagged]:
        assert_error(search(b"ant\n", data), b"unknown flag")
    assert_error(search(b"ant\n", member + member[:3]), b"truncated")


def test_matches_before_corrupt_data_are_printed():
    result = search(b"ant\n", gzip.compress(b"ant\n")[:-2])
    assert (result.status, result.out) == (2, b"ant\n")


def test_depth_limit():
    data = b"ant\n"
    for _ in range(16):
        data = gzip.compress(data)
    assert search(b"ant\n", data).out == b"ant\n"
    assert_error(search(b"ant\n", gzip.compress(data)), b"nested more than 16 deep")


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("Parquet", b"PAR1\x15\x04"),
        ("ORC", b"ORC\n\x06\n\x02\0\0"),
        ("Avro", b"Obj\x01\x04"),
        ("Arrow", b"ARROW1\0\0"),
        ("Snappy", b"\xff\x06\0\0sNaPpY"),
        ("lzop", b"\x89LZO\0\r\n\x1a\n"),
        ("compress", b"\x1f\x9d\x90"),
    ],
)
def test_recognized_format_that_cannot_be_read(name, header):
    write("tree/data", header + b"\nant\n" * 10)
    assert_error(grep("-r", "ant", "tree"), f"tree/data: {name} data cannot be read".encode())
    assert grep("-rI", "ant", "tree") == Result(1, b"")
    assert grep("-c", "--verbatim", "ant", "tree/data") == Result(0, b"10\n")


@pytest.mark.parametrize("line", [b"PAR1", b"ORC1", b"Obj", b"BZh9", b"PK", b"070701" + b"a" * 122])
def test_text_that_starts_like_a_format(line):
    data = (line + b"\n") * 200
    assert grep("", write("data", data)) == Result(0, data)
    with start_grep("") as process:
        process.stdin.write(line + b"\n")
        assert process.stdout.readline() == line + b"\n"


def test_live_gzip_stream():
    compressor = zlib.compressobj(wbits=31)
    with start_grep("ant") as process:
        for line in [b"ant 1\n", b"ant 2\n"]:
            process.stdin.write(compressor.compress(line) + compressor.flush(zlib.Z_SYNC_FLUSH))
            assert process.stdout.readline() == line


def test_invalid_utf16():
    unpaired_surrogate = "\ufeffa\ud800 ant\n".encode("utf-16-le", "surrogatepass")
    assert search(b"ant\n", unpaired_surrogate).out == "a\ufffd ant\n".encode()
    assert_error(search(b"ant\n", b"\xff\xfea\0n"), b"UTF-16LE data is truncated")


def test_encoding_option():
    data = gzip.compress(b"M\xfcller \x81\n")
    expected = Result(0, "Müller \ufffd\n".encode())
    assert riddle("uniq", "--encoding=windows-1252", stdin=data) == expected
    assert grep("--encoding=windows-1252", "Müller", stdin=data) == expected
    assert_error(riddle("uniq", "--encoding=klingon"), b'unknown encoding "klingon"')
