"""The members of archives count as files."""

import gzip
import io
import os
import random
import resource
import struct
import tarfile
import zipfile
from functools import partial

import pytest
from archives import (
    flip_bit,
    make_bgzf,
    make_rar,
    make_rar5,
    make_tar,
    make_tgz,
    make_with_command,
    make_zip,
)
from harness import (
    SANITIZED,
    Result,
    assert_error,
    compress,
    grep,
    make_numbered_lines,
    riddle,
    run,
    write,
)

ARCHIVERS = {
    "tar": make_tar,
    "gnu tar": partial(make_tar, tar_format=tarfile.GNU_FORMAT),
    "v7 tar": partial(make_with_command, "tar --format=v7 -cf"),
    "tgz": make_tgz,
    "tar.bz2": lambda members: compress("bzip2", make_tar(members)),
    "zip": make_zip,
    "stored zip": partial(make_zip, method=zipfile.ZIP_STORED),
    "bzip2 zip": partial(make_zip, method=zipfile.ZIP_BZIP2),
    "zip64": partial(make_with_command, "zip -q -fz"),
    "zip with data descriptors": partial(make_with_command, "bsdtar --format zip -cf"),
    "7z": partial(make_with_command, "7z a -t7z -bso0"),
    "rar": make_rar,
    "rar5": make_rar5,
    "newc cpio": partial(make_with_command, "bsdtar --format newc -cf"),
    "odc cpio": partial(make_with_command, "bsdtar --format odc -cf"),
    "binary cpio": partial(make_with_command, "bsdtar --format bin -cf"),
}
MEMBERS = {
    "a.log": b"bee\nant 1",
    "b.gz": gzip.compress(b"ant 2\n"),
    "empty": b"",
    "var/c.txt": "ant 3\n".encode("utf-16"),
}


def format_expected_lines(archive_path):
    lines = ["{a.log}:ant 1\n", "{b.gz}:ant 2\n", "{var/c.txt}:ant 3\n"]
    return "".join(archive_path + line for line in lines).encode()


@pytest.mark.parametrize("name", ARCHIVERS)
def test_file_pipe_and_nested(name):
    archive = ARCHIVERS[name](MEMBERS)
    assert grep("ant", write("file", archive)) == Result(0, format_expected_lines("file"))
    assert grep("ant", stdin=archive) == Result(0, format_expected_lines("(standard input)"))
    write("tree/outer", make_zip({"stored": archive, "x.tgz": make_tgz({"in": archive})}, 0))
    expected = b"".join(map(format_expected_lines, ["tree/outer{stored}", "tree/outer{x.tgz}{in}"]))
    assert grep("-r", "ant", "tree") == Result(0, expected)


@pytest.mark.parametrize("name", ["tar", "zip", "7z"])
def test_name_beyond_ascii_in_the_c_locale(name):
    archive = write("a", ARCHIVERS[name]({"журнал.log": b"ant\n"}))
    assert grep("-l", "ant", archive) == Result(0, "a{журнал.log}\n".encode())


def test_counts_and_names_are_for_each_member():
    write("a", make_zip(MEMBERS))
    assert grep("-c", "ant", "a").out == b"a{a.log}:1\na{b.gz}:1\na{empty}:0\na{var/c.txt}:1\n"
    assert grep("-L", "ant", "a").out == b"a{empty}\n"
    assert grep("-hnb", "ant", "a").out == b"2:4:ant 1\n1:0:ant 2\n1:0:ant 3\n"
    assert b'"a{b.gz}"' in grep("--json", "ant", "a").out


def test_other_commands_read_members():
    archive = write("a", make_tgz({"one": b"ant\nbee", "two.gz": gzip.compress(b"bee\ncat\n")}))
    assert riddle("uniq", archive) == Result(0, b"ant\nbee\ncat\n")
    assert grep("-f", archive, stdin=b"a cat\na dog\nant\n") == Result(0, b"a cat\nant\n")


@pytest.mark.parametrize("pack", [make_zip, make_tgz, lambda members: make_bgzf(make_tar(members))])
def test_output_does_not_depend_on_threads(pack):
    rng = random.Random(1)
    members = {f"{i}": make_numbered_lines(rng.choice([1, 300, 3000])) for i in range(100)}
    members["40"] = make_numbered_lines(150_000)
    write("a", pack(members))
    expected = b"".join(
        b"a{%s}:%s\n" % (name.encode(), line)
        for name, text in members.items()
        for line in text.splitlines()
        if b"99" in line
    )
    for threads in ["-j1", "-j3"]:
        assert grep(threads, "99", "a") == Result(0, expected)
    assert grep("-j3", "-q", "99", "a") == Result(0, b"")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--include=*.log", "a.zip{in.tgz}{d/y.log} a.zip{x.log}"),
        ("--include=*.zip --include=*.log", "a.zip{in.tgz}{d/y.log} a.zip{x.log}"),
        ("--include=*.jar", "b.jar{z.class}"),
        ("--exclude=*.tgz --exclude=*.txt", "a.zip{x.log} b.jar{z.class}"),
        ("--exclude=*.zip", "b.jar{z.class}"),
        ("--exclude-dir=d", "a.zip{x.log} a.zip{x.txt} b.jar{z.class}"),
    ],
)
def test_globs_apply_to_members(options, expected):
    inner = make_tgz({"d/y.log": b"ant\n", "d/y.txt": b"ant\n"})
    write("a.zip", make_zip({"x.log": b"ant\n", "x.txt": b"ant\n", "in.tgz": inner}))
    write("b.jar", make_zip({"z.class": b"ant\n"}))
    assert sorted(grep("-rl", *options.split(), "ant").out.decode().split()) == expected.split()


@pytest.mark.parametrize("command", ["tar -cSf", "bsdtar --format newc -cf", "zip -qry"])
def test_links_directories_and_holes(command):
    with open(write("d/file", b"ant\n"), "r+b") as file:
        file.seek(1 << 20)
        file.write(b"\nant\n")
    os.symlink("ant", "d/symbolic")
    assert run([*command.split(), "a.out", "d"]).status == 0
    assert grep("-abx", "ant", "a.out") == Result(
        0, b"a.out{d/file}:0:ant\na.out{d/file}:1048577:ant\n"
    )


@pytest.mark.parametrize(
    "command",
    [
        "zip -q -Psecret",
        "7z a -bso0 -psecret -tzip -mem=AES256",
        "7z a -bso0 -psecret -t7z",
        "7z a -bso0 -psecret -t7z -mhe",
    ],
)
def test_encrypted_archive(command):
    archive = make_with_command(command, {"a.log": b"ant\n"})
    write("tree/secret", archive)
    write("tree/plain", b"ant\n")
    result = grep("-r", "ant", "tree")
    assert_error(result, b": encrypted ")
    assert (result.out, result.err[:19]) == (b"tree/plain:ant\n", b"riddle: tree/secret")
    assert_error(grep("ant", stdin=archive), b": encrypted ")


@pytest.mark.parametrize("name", ["stored zip", "rar", "tar"])
@pytest.mark.parametrize("source", ["a", "-"])
def test_corrupt_member_does_not_hide_the_next(name, source):
    archive = ARCHIVERS[name]({"bad": gzip.compress(b"bee\n", 0), "good": b"ant\n"})
    archive = flip_bit(archive, archive.index(b"bee"))
    write("a", archive)
    result = grep("-h", "ant", source, stdin=archive)
    assert_error(result, b"{bad}: the ")
    assert result.out == b"ant\n"


@pytest.mark.parametrize("name", ["stored zip", "7z"])
@pytest.mark.parametrize("source", ["a", "-"])
def test_checksum_of_a_member(name, source):
    pack = partial(make_with_command, "7z a -t7z -bso0 -mx0") if name == "7z" else ARCHIVERS[name]
    archive = pack({"bad": b"an ant\n"})
    archive = flip_bit(archive, archive.index(b"an ant") + 4)
    write("a", archive)
    assert_error(grep("ant", source, stdin=archive), b"{bad}: the ")


@pytest.mark.parametrize("name", ["tar", "tgz", "zip", "7z", "newc cpio", "rar", "rar5"])
def test_truncation_never_hides_a_match(name):
    archive = ARCHIVERS[name]({"first": b"bee\n" * 200, "last": b"ant\n"})
    step = 64 if name == "tar" else 3
    sizes = range(512, 3072, step) if name == "tar" else range(120, len(archive), step)
    paths = [write(f"{size}.cut", archive[:size]) for size in sizes]
    result = grep("ant", *paths)
    lines = (result.out + result.err.replace(b"riddle: ", b"")).decode().splitlines()
    assert set(paths) == {line.split(":")[0].split("{")[0] for line in lines}


@pytest.mark.parametrize("source", ["a", "-"])
def test_zip_member_with_a_corrupt_signature(source):
    archive = make_zip({"first": b"bee\n", "second": b"ant\n", "third": b"cat\n"})
    archive = flip_bit(archive, archive.index(b"PK\3\4", 1))
    write("a", archive)
    assert_error(grep("ant", source, stdin=archive), b" is corrupt: ")


def test_checksum_after_the_end_of_a_tar_archive():
    archive = make_tgz({"a": b"bee\n"})
    assert_error(grep("ant", stdin=flip_bit(archive, len(archive) - 6)), b"checksum mismatch")


@pytest.mark.parametrize("name", ["tar", "tgz", "zip", "newc cpio"])
def test_concatenated_archives_are_read_or_rejected(name):
    result = grep(
        "-h", "ant", write("a", ARCHIVERS[name]({"x": b"bee\n"}) + ARCHIVERS[name]({"y": b"ant\n"}))
    )
    if name in {"tar", "tgz"}:
        assert result == Result(0, b"ant\n")
    else:
        assert_error(result, b"other data follows the end")


def test_depth_limit():
    archive = b"ant\n"
    for _ in range(16):
        archive = make_zip({"z": archive})
    assert grep("-h", "ant", write("a", archive)) == Result(0, b"ant\n")
    assert_error(grep("ant", write("a", make_zip({"z": archive}))), b"nested more than 16 deep")


def limit_memory():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


@pytest.mark.skipif(SANITIZED, reason="sanitizers reserve more address space than any limit")
def test_nested_bomb_as_data_and_as_a_list():
    bomb = (b"a" * 1023 + b"\n") * 10_000
    for _ in range(5):
        bomb = make_zip({f"{i}": bomb for i in range(16 if len(bomb) < 100_000 else 1)})
    write("bomb", bomb)
    result = grep("-j2", "ant", "bomb", write("next", b"ant\n"), preexec_fn=limit_memory)
    assert_error(result, b"decompression bomb")
    assert result.out == b"next:ant\n"
    assert result.err.count(b"\n") < 20
    assert_error(grep("-j2", "-f", "bomb", "next", preexec_fn=limit_memory), b"decompression bomb")


def test_overlapping_zip_members_are_read_once():
    archive = make_zip({"a": b"ant\n"})
    start = zipfile.ZipFile(io.BytesIO(archive)).start_dir
    entries = archive[start:-22] * 1000
    end_record = struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, 1000, 1000, len(entries), start, 0)
    assert grep("ant", write("z", archive[:start] + entries + end_record)).out == b"z{a}:ant\n"


@pytest.mark.parametrize("name", ["data.gz", "a-name-of-over-sixteen-bytes.gz"])
def test_ar_members_are_searched(name):
    write("list", b"needle\n")
    write("debian-binary", b"2.0\n")
    write(name, gzip.compress(b"a needle\n" * 50))
    assert run(["ar", "rc", "a.deb", "debian-binary", name]).status == 0
    assert grep("-lf", "list", "a.deb") == Result(0, f"a.deb{{{name}}}\n".encode())
    with open("a.deb", "rb") as file:
        archive = file.read()
    member_offset = archive.index(b"\x1f\x8b")
    for size in [member_offset - 30, member_offset + 5]:
        assert grep("-f", "list", stdin=archive[:size]).status == 2


def test_static_library_is_one_file():
    write("list", b"needle\n")
    header = b"%-48s%-10d`\n"
    write("lib/empty.a", b"!<arch>\n")
    symbol_table = header % (b"/", 4) + bytes(4)
    write("lib/one.a", b"!<arch>\n" + symbol_table + header % (b"a.o/", 6) + b"needle")
    assert grep("-rlf", "list", "lib") == Result(0, b"lib/one.a\n")


@pytest.mark.parametrize("first_sector", [bytes(512), b"\x33\xed" * 255 + b"\x55\xaa"], ids=len)
def test_iso9660_image_is_an_error(first_sector):
    write("list", b"needle\n")
    system_area = first_sector.ljust(32768, b"\0")
    image = system_area + b"\1CD001\1" + gzip.compress(b"needle\n" * 50)
    assert_error(grep("-f", "list", write("a.iso", image)), b"ISO 9660")
    assert_error(grep("-f", "list", stdin=image), b"ISO 9660")
    assert grep("-qf", "list", stdin=system_area + b"a needle\n").status == 0


def test_archive_truncated_within_its_first_header():
    write("list", b"needle\n")
    tar = tarfile.TarInfo("a.log").tobuf()
    cpio_headers = [b"070701" + b"0012ABCD000081A4" + b"0" * 60, b"070707" + b"001234" * 8]
    for prefix in [tar[:108], tar[:300], tar[:511], *cpio_headers]:
        assert_error(grep("-f", "list", write("cut", prefix)), b"truncated")
        assert_error(grep("-f", "list", stdin=prefix), b"truncated")
    assert grep("-f", "list", stdin=b"070701b9c0f1b6a831c399e269772661").status == 1
