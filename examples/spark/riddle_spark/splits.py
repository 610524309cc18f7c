"""Divides the input among tasks, and reads a task's split of a file as whole lines."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import compress
from typing import BinaryIO

from .errors import JobError
from .options import Options
from .program import Program
from .storage import BLOCK_SIZE, Location, parse_location

# This many paths of the maximum length fit on one command line.
MAX_FILES_PER_TASK = 400
# Enough for riddle to recognize every format: tar needs 512 bytes, and cpio up to 4096.
HEADER_SIZE = 8192
LINE_SEARCH_SIZE = 64 << 10
JSON_OBJECT_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"')


@dataclass(frozen=True)
class Split:
    """The lines of a file that start at `start` or later, and before `end`."""

    file: Location
    file_size: int
    start: int
    end: int

    @property
    def is_whole_file(self) -> bool:
        return self.end - self.start == self.file_size

    def read(self, line_end: bytes) -> Iterator[bytes]:
        with self.file.open() as data:
            if data.seek(0, os.SEEK_END) != self.file_size:
                raise self.make_changed_error()
            position = find_line_start(data, self.start, self.end, line_end)
            if position == self.end:
                return
            end = find_line_start(data, self.end, self.file_size, line_end)
            if position:
                # Riddle drops one BOM and treats the rest as text, even if this line starts
                # like an archive or with another BOM.
                yield codecs.BOM_UTF8
            data.seek(position)
            while position < end:
                if not (block := data.read(min(BLOCK_SIZE, end - position))):
                    raise self.make_changed_error()
                position += len(block)
                yield block

    def make_changed_error(self) -> JobError:
        return JobError(f"{self.file}: the file changed size while the job ran")


def find_line_start(data: BinaryIO, offset: int, limit: int, line_end: bytes) -> int:
    """Returns the start of the first line at or after `offset`, but at most `limit`."""
    if offset in (0, limit):
        return offset
    for position in range(offset - 1, limit, LINE_SEARCH_SIZE):
        data.seek(position)
        if (index := data.read(LINE_SEARCH_SIZE).find(line_end)) >= 0:
            return min(position + index + 1, limit)
    return limit


def read_header(file: Location) -> bytes:
    with file.open() as data:
        return data.read(HEADER_SIZE)


def is_plain(file: Location, program: Program) -> bool:
    """Tests whether riddle prints the header of `file` unchanged, and so does not decode it."""
    header = read_header(file)
    try:
        output = b"".join(program.stream(["grep", "-a", "-e", ""], [header, b"\n"]))
    except JobError:
        return False
    return output == header.removeprefix(codecs.BOM_UTF8) + b"\n"


def is_splittable(file: Location, options: Options, program: Program) -> bool:
    """Among record formats, only JSON Lines has a record on each line and no header."""
    if options.reads_records:
        may_be_json = options.record_flags in ([], ["--format=jsonl"])
        return may_be_json and bool(JSON_OBJECT_START.match(read_header(file)))
    return is_plain(file, program)


def plan_tasks(options: Options, program: Program) -> list[Sequence[Split]]:
    """Returns the splits of each task in input order, which determines the output order."""
    split_size = options.split_size
    files = [
        entry
        for argument in options.inputs
        for entry in sorted(
            parse_location(argument).list_files(), key=lambda entry: os.fsencode(entry[0].path)
        )
    ]
    large = [file for file, size in files if size > split_size]
    with ThreadPoolExecutor() as threads:
        splittable = threads.map(lambda file: is_splittable(file, options, program), large)
        to_split = set(compress(large, splittable))
    # A part with several tables would have a header in its middle.
    may_have_headers = options.reads_records and "--format=jsonl" not in options.flags
    max_file_count = 1 if may_have_headers and not options.summary else MAX_FILES_PER_TASK

    tasks: list[list[Split]] = [[]]
    remaining_size = split_size
    for file, size in files:
        starts = range(0, size, split_size) if file in to_split else [0]
        for start, end in zip(starts, [*starts[1:], size], strict=True):
            if tasks[-1] and (end - start > remaining_size or len(tasks[-1]) == max_file_count):
                tasks.append([])
                remaining_size = split_size
            tasks[-1].append(Split(file, size, start, end))
            remaining_size -= end - start
    return list(tasks)
