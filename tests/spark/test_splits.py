"""With any split size, a file's splits contain each line once. This needs no cluster."""

import codecs
import tarfile

import pytest
from harness import RIDDLE, make_numbered_lines, write
from riddle_spark.program import Program
from riddle_spark.splits import Split, is_plain
from riddle_spark.storage import LocalPath


@pytest.mark.parametrize("data", [b"a\n\nbc\r\nd\re\n\n\nlong line\nend", b"\n\n\n", b"no end"])
def test_every_split_size(data: bytes) -> None:
    file, size = LocalPath(write("data", data)), len(data)
    for split_size in range(1, size + 1):
        splits = [
            Split(file, size, offset, min(offset + split_size, size))
            for offset in range(0, size, split_size)
        ]
        texts = [b"".join(split.read(b"\n")).removeprefix(codecs.BOM_UTF8) for split in splits]
        assert b"".join(texts) == data
        assert all(text.endswith(b"\n") for text in list(filter(None, texts))[:-1])


def test_only_a_plain_file_may_be_split() -> None:
    program = Program(RIDDLE)
    assert is_plain(LocalPath(write("log", make_numbered_lines(1000))), program)
    with tarfile.open("archive", "w") as archive:
        archive.add("log")
    assert not is_plain(LocalPath("archive"), program)
    assert not is_plain(LocalPath(write("table", b"PAR1\x15\x04" + bytes(10_000))), program)
