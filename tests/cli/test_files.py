"""riddle files, and riddle sum compared with GNU coreutils."""

import gzip
import hashlib
import json
import os

import pytest
from archives import make_tgz, make_zip
from harness import Result, assert_error, riddle, run, write

CONTENTS = {"a": b"ant", "sub/b b": gzip.compress(b"bee"), "sub/c\\\nd": b"cow" * 100_000, "e": b""}


@pytest.fixture
def paths():
    return [write(f"tree/{name}", content) for name, content in CONTENTS.items()]


def compute_digest(algorithm, name):
    return hashlib.new(algorithm, CONTENTS[name]).hexdigest()


def test_files(paths):
    os.symlink("a", "tree/link")
    listed = f"{compute_digest('md5', 'a')}  first\n{compute_digest('sha512', 'sub/b b')}\n"
    write("list", listed.encode())
    riddle("build", "--kind=digest", "--bloom=1e-9", "list", "-o", "filter")
    for source in ["list", "filter"]:
        assert sorted(riddle("files", source, "tree").out.splitlines()) == [
            b"tree/a",
            b"tree/sub/b b",
        ]
    unlisted = riddle("files", "-vZ", "-j3", "list", "tree").out.split(b"\0")
    assert sorted(unlisted) == [b"", b"tree/e", b"tree/sub/c\\\nd"]
    match = json.loads(riddle("files", "--json", "list", "tree/a").out)
    assert (match["md5"], match["label"]) == (
        compute_digest("md5", "a"),
        "first",
    ) and "sha1" not in match
    excepted = list(CONTENTS)[::2]  # only the first is listed
    suppressed = Result(1, b"", b"riddle: --except suppressed 1 match\n")
    for algorithm in ["md5", "sha1"]:
        write("allowed", "\n".join(compute_digest(algorithm, name) for name in excepted).encode())
        assert riddle("files", "--except=allowed", "list", *paths[::2]) == suppressed
    message = b"riddle: absent: No such file or directory\n"
    assert riddle("files", "list", "absent", "tree/a") == Result(2, b"tree/a\n", message)
    assert_error(riddle("files", "--kind=text", "list", "tree"), b"no digests")


@pytest.mark.parametrize("target", ["../other", "../missing", "..", "a", "/dev/null", None])
def test_inverted_match_prints_a_replaced_file(target):
    write("other", b"other")
    write("good", riddle("sum", write("site/a", b"a"), write("site/b", b"b")).out)
    os.symlink("b", "site/link_to_listed_file")
    assert riddle("files", "-v", "good", "site") == Result(1, b"")
    os.remove("site/a")
    if target:
        os.symlink(target, "site/a")
    else:
        os.mkfifo("site/a")
    assert riddle("files", "-v", "good", "site") == Result(0, b"site/a\n")
    result = json.loads(riddle("files", "-v", "--json", "good", "site").out)
    assert (result["type"], result["listed"]) == ("symlink" if target else "fifo", False)
    assert ("sha256" in result) == (target == "../other")
    assert riddle("files", "good", "site") == Result(0, b"site/b\n")


def test_json_has_size_and_modification_time(paths):
    os.utime("tree/a", (0, 1_000_000_000))
    write("list", compute_digest("md5", "a").encode())
    result = json.loads(riddle("files", "--json", "list", "tree").out)
    assert (result["size"], result["modified"]) == (3, "2001-09-09T01:46:40Z")


def test_archive_members_are_hashed_as_extracted():
    contents = {"a.exe": b"\xff\xfea\0", "b.gz": gzip.compress(b"bee"), "clean": b"clean"}
    jar = make_zip(contents)
    write("tree/bundle.tgz", make_tgz({"lib/x.jar": jar}))
    listed = [jar, contents["a.exe"], contents["b.gz"]]
    write("list", "\n".join(hashlib.sha256(content).hexdigest() for content in listed).encode())
    assert riddle("files", "list", "tree") == Result(1, b"")
    lines = riddle("files", "--archives", "--json", "list", "tree").out.splitlines()
    jar_path = "tree/bundle.tgz{lib/x.jar}"
    assert {result["path"]: result["size"] for result in map(json.loads, lines)} == {
        jar_path: len(jar),
        jar_path + "{a.exe}": 4,
        jar_path + "{b.gz}": len(contents["b.gz"]),
    }
    unlisted = riddle("files", "--archives", "-v", "list", "tree").out.decode().splitlines()
    assert unlisted == ["tree/bundle.tgz", jar_path + "{clean}"]
    assert_error(riddle("files", "--archives", "list", write("cut.zip", jar[:60])), b"cut.zip")
    assert_error(riddle("files", "--archives", "list", "-", stdin=jar), b"save this input")


def test_check_options_require_check():
    assert_error(riddle("sum", "--strict"), b"--strict requires --check")


@pytest.mark.parametrize("algorithm", ["md5", "sha1", "sha256", "sha512"])
@pytest.mark.parametrize("style", [[], ["--tag"], ["-b"], ["-z"]])
def test_sums_are_those_of_coreutils(paths, algorithm, style):
    expected = run([f"{algorithm}sum", *style, *paths, "-"], stdin=b"x")
    assert riddle("sum", f"--{algorithm}", *style, *paths, "-", stdin=b"x") == expected
    if style != ["-z"]:
        write("sums", expected.out)
        assert riddle("sum", "-c", "sums", stdin=b"x") == run(
            [f"{algorithm}sum", "-c", "sums"], stdin=b"x"
        )


def test_a_tag_must_name_its_digest():
    write("file", b"x")
    for name in ["md5", "sha1", "sha256", "sha512"]:
        sums = run(["openssl", "dgst", f"-{name}", "file"]).out
        assert riddle("sum", "-c", stdin=sums).out == b"file: OK\n"
    unlisted = [run(["openssl", "dgst", name, "file"]).out for name in ["-sha3-256", "-sha512-256"]]
    for sums in [*unlisted, riddle("sum", "--tag", "file").out.replace(b"SHA256", b"SHA512")]:
        result = riddle("sum", "-c", stdin=sums)
        assert (result.status, result.out) == (1, b"") and b"no properly formatted" in result.err


@pytest.mark.parametrize("option", ["-c", "--quiet", "--status", "--strict", "--ignore-missing"])
@pytest.mark.parametrize("fault", ["changed", "missing", "malformed", "empty"])
def test_checking_as_coreutils_does(paths, option, fault):
    sums = riddle("sum", *paths).out
    write("sums", {"malformed": sums + b"nonsense\n", "empty": b""}.get(fault, sums))
    if fault == "changed":
        write("tree/a", b"other")
    if fault == "missing":
        os.remove("tree/a")
    expected = run(["sha256sum", "-c", option, "sums"])
    expected.err = expected.err.replace(b"sha256sum: ", b"riddle: ")
    assert riddle("sum", "-c", option, "sums") == expected
