"""Fields, join and replace give one process's result."""

import json

import pytest
from cluster import Cluster, compile_list, read_parts
from harness import riddle, write
from riddle_spark.errors import JobError

PAIRS = ("José,A\nann,B\n".encode(), "--column=1", "--label-column=2")


def write_documents() -> str:
    """Only the last documents have the field, so most splits lack it."""
    documents = [{"id": index, "note": "ann"} for index in range(300)]
    documents += [{"user": {"name": name}} for name in ["José", "ann", "anna"] * 40]
    return write("data", "".join(json.dumps(document) + "\n" for document in documents).encode())


@pytest.mark.parametrize("command", ["grep -v -w", "join --left", "replace -w --with=X"])
def test_json_lines_is_split(cluster: Cluster, command: str) -> None:
    compile_list(*PAIRS)
    arguments = [*command.split(), "--field=user.name", write_documents()]
    expected = riddle(*arguments, "-f", "list.riddle").out
    assert b"anna" in expected
    assert cluster.grep("--split-size=3K", "--command", *arguments) == expected
    assert len(read_parts()) == 4


def test_a_field_that_no_task_finds_is_an_error(cluster: Cluster) -> None:
    compile_list(*PAIRS)
    write("empty", b"")
    with pytest.raises(JobError, match='no record has the field "user.nmae"'):
        cluster.grep("--split-size=8K", "--field=user.nmae", "empty", write_documents())


def test_each_table_gives_one_part(cluster: Cluster) -> None:
    compile_list(b"ann\n")
    rows = b'ann,"one\nbo,two"\n' * 100
    write("data/1.csv", b"name,note\n" + rows + b"bo,ann\n")
    write("data/2.csv", b"note;name\nx;ann\n")
    write("data/3.csv", b"name\nbo\n")
    cluster.grep("--split-size=1K", "--command=join", "--field=name", "data")
    assert read_parts() == [b"name,note\n" + rows, b"note;name\nx;ann\n", b"name\n"]


def test_passages(cluster: Cluster) -> None:
    words = [f"word{index}" for index in range(20)]
    compile_list(" ".join(words).encode(), "--kind=passage")
    copied, shorter = (json.dumps({"text": "\n".join(words[2:end])}) + "\n" for end in [15, 14])
    write("data", (copied + shorter).encode() * 10)
    assert cluster.grep("--split-size=2K", "--field=text", "data") == copied.encode() * 10


def test_wrapped_fasta_is_not_split(cluster: Cluster) -> None:
    compile_list(b"ACCGGA\n", "--kind=dna")
    record = b">s\nAAAACC\nGGATTT\n"
    write("data", (record + b">t\nAAAA\n") * 20)
    assert cluster.grep("--split-size=64", "data") == record * 20
