"""An option that cannot be exact is rejected, and a job that fails leaves no result."""

import os
from pathlib import Path

import pytest
from cluster import Cluster, compile_list
from harness import RIDDLE, compress, make_numbered_lines, riddle, write
from riddle_spark.errors import JobError
from riddle_spark.options import parse_options
from riddle_spark.program import Program
from riddle_spark.splits import Split
from riddle_spark.storage import LocalPath


@pytest.fixture(autouse=True)
def write_default_inputs(in_empty_directory: None) -> None:
    compile_list(b"line\n")
    write("data/good", make_numbered_lines(100))


def assert_fails(cluster: Cluster, message: str, *arguments: str) -> None:
    with pytest.raises((JobError, OSError), match=message):
        cluster.grep(*arguments, "data")
    assert not Path("out").exists()


def wrap_riddle(prologue: str) -> str:
    """Returns an option that makes executors run the shell code `prologue` before a search."""
    script = f'#!/bin/sh\ncase "$*" in *-j1*) {prologue};; esac\nexec "{RIDDLE}" "$@"\n'
    os.chmod(write("wrapper", script.encode()), 0o755)
    return f"--executor-riddle={Path('wrapper').absolute()}"


@pytest.mark.parametrize(
    "option", ["-n", "-in", "-b", "--json", "-A2", "-3", "-c", "-l", "-L", "-q", "-m1", "--kind=ip"]
)
def test_unsupported_options(option: str, capsys: pytest.CaptureFixture[str]) -> None:
    with pytest.raises(SystemExit, match="2"):
        parse_options([option, "-f", "list.riddle", "--output", "out", "data"])
    assert "cannot be used on Spark: " in capsys.readouterr().err


def test_options_that_riddle_rejects(cluster: Cluster) -> None:
    assert_fails(cluster, "riddle: .*--missing.*-v", "--missing", "-v")


def test_a_corrupt_list(cluster: Cluster) -> None:
    content = bytearray(Path("list.riddle").read_bytes())
    content[len(content) // 2] ^= 1
    write("list.riddle", content)
    assert_fails(cluster, "riddle: list.riddle: .*(corrupt|damaged)")


def test_a_list_that_is_text(cluster: Cluster) -> None:
    write("list.riddle", b"line\n")
    assert_fails(cluster, "list.riddle: .*not a compiled list")


@pytest.mark.parametrize("options", [[], ["--tally"]])
def test_a_truncated_archive(cluster: Cluster, options: list[str]) -> None:
    write("data/the é.gz", compress("gzip", make_numbered_lines(5000))[:-100])
    message = "riddle: .*/data/the é.gz: .*gzip"
    assert_fails(cluster, message, *options, "--split-size=1K")


def test_a_missing_input(cluster: Cluster) -> None:
    assert_fails(cluster, "No such file.*absent", "absent")


def test_an_old_result_is_kept(cluster: Cluster) -> None:
    write("out/old", b"kept")
    with pytest.raises(JobError, match="out: the output directory exists"):
        cluster.run("-f", "list.riddle", "--output=out", "data")
    assert os.listdir("out") == ["old"]


def test_riddle_being_killed(cluster: Cluster) -> None:
    assert_fails(cluster, "killed by signal 9", wrap_riddle("echo half; kill -9 $$"))


def test_a_failed_attempt_leaves_nothing_in_the_result(cluster: Cluster) -> None:
    once = Path("once").absolute()
    option = wrap_riddle(f'if mkdir "{once}"; then echo half; exit 2; fi')
    assert cluster.grep(option, "data") == make_numbered_lines(100)
    assert once.exists()


def test_an_entry_of_two_kinds_is_not_counted_as_one(cluster: Cluster) -> None:
    compile_list(b"bad.test\n", name="text")
    compile_list(b"bad.test\n", "--kind=domain", name="domains")
    assert riddle("build", "text", "domains", "-o", "list.riddle").status == 0
    write("data/hit", b"bad.test\n")
    assert_fails(cluster, "bad.test is listed as two kinds", "--tally")


def test_a_failed_read_is_not_the_end_of_the_data() -> None:
    listed_as_larger = Split(LocalPath("data/good"), 10**6, 0, 10**5)
    with pytest.raises(JobError, match="data/good: the file changed"):
        list(Program(RIDDLE).stream(["grep", "line"], listed_as_larger.read(b"\n")))
