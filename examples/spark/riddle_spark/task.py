"""What an executor does with one task's splits."""

import codecs
import os
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby

from pyspark import TaskContext

from .distribution import Distribution
from .errors import JobError, encode_task_errors
from .result import Result
from .search import Search, is_missing_field_error
from .splits import Split
from .storage import BLOCK_SIZE, LocalPath, Location
from .tally import read_tally

# Downloads of small objects are bound by latency, not by the processor.
MAX_CONCURRENT_DOWNLOADS = 16


def get_task_context() -> TaskContext:
    task = TaskContext.get()
    assert task, "only an executor runs this"
    return task


def search_downloads(
    search: Search, extra_arguments: list[str], files: list[Location]
) -> Iterator[bytes]:
    with tempfile.TemporaryDirectory() as directory:
        copies = [f"{directory}/{number}.copy" for number in range(len(files))]
        with ThreadPoolExecutor(MAX_CONCURRENT_DOWNLOADS) as threads:
            list(threads.map(Location.download, files, copies))
        names = dict(zip(copies, map(str, files), strict=True))
        yield from search.run([*extra_arguments, *copies], names=names)


def search_through_pipe(
    search: Search, extra_arguments: list[str], split: Split
) -> Iterator[bytes]:
    lines = split.read(b"\0" if "-z" in search.options.flags else b"\n")
    if search.options.command == "grep":
        yield from search.run([*extra_arguments, f"--label={split.file}"], lines)
        return
    blocks = search.run(extra_arguments, lines, names={"(standard input)": str(split.file)})
    # These commands copy the byte order mark that Split.read adds.
    yield next(blocks, b"").removeprefix(codecs.BOM_UTF8 if split.start else b"")
    yield from blocks


def search_splits(search: Search, splits: Sequence[Split]) -> Iterator[bytes]:
    """Each riddle process verifies the whole list, so files share a process where possible."""
    options = search.options
    extra_arguments = [f"-j{get_task_context().cpus()}", *(["--tally"] if options.summary else [])]

    def choose_transport(split: Split) -> str:
        if split.is_whole_file and isinstance(split.file, LocalPath):
            return "path"
        # Under -H, riddle would print the copy's name.
        if split.is_whole_file and split.file_size <= BLOCK_SIZE and "-H" not in options.flags:
            return "download"
        return "pipe"

    for transport, group in groupby(splits, choose_transport):
        if transport == "path":
            yield from search.run([*extra_arguments, *(split.file.path for split in group)])
        elif transport == "download":
            yield from search_downloads(search, extra_arguments, [split.file for split in group])
        else:
            for split in group:
                yield from search_through_pipe(search, extra_arguments, split)


def has_field(distribution: Distribution, field: str, splits: Sequence[Split]) -> bool:
    """Counts the records that miss an empty list, which fails if none of them has `field`."""
    with encode_task_errors():
        search = distribution.unpack()
        options = replace(
            search.options,
            command="grep",
            flags=["-c", "-v", *search.options.record_flags],
            fields=[field],
            summary=None,
            exceptions=[],
        )
        counter = Search(options, search.program, [os.devnull], requires_fields=True)
        for split in splits:
            try:
                if int(b"".join(search_splits(counter, [split]))):
                    return True
            except JobError as error:
                if not is_missing_field_error(error):
                    raise
        return False


def write_lines(distribution: Distribution, result: Result, splits: Sequence[Split]) -> str:
    with encode_task_errors():
        lines = search_splits(distribution.unpack(), splits)
        return result.write_temporary_part(f"attempt-{get_task_context().taskAttemptId()}", lines)


def count_entries(
    distribution: Distribution, splits: Sequence[Split]
) -> Iterator[tuple[bytes, int]]:
    with encode_task_errors():
        yield from read_tally(search_splits(distribution.unpack(), splits))
