"""Reads the tasks' tallies, and prints their sum as one process would."""

from collections.abc import Iterable, Iterator, Mapping

from .errors import JobError
from .search import Search


def split_rows(blocks: Iterable[bytes]) -> Iterator[list[bytes]]:
    partial_row = b""
    for block in blocks:
        *rows, partial_row = (partial_row + block).split(b"\n")
        yield rows


def read_tally(blocks: Iterable[bytes]) -> Iterator[tuple[bytes, int]]:
    for rows in split_rows(blocks):
        for row in rows:
            count, _, entry = row.partition(b"\t")
            yield entry, int(count)


def format_summary(search: Search, counts: Mapping[bytes, int]) -> Iterator[bytes]:
    printed: set[bytes] = set()
    # With empty input, --missing prints every entry in list order, normalized as in a tally.
    for entries in split_rows(search.run(["--missing"])):
        found = [entry for entry in entries if entry in counts]
        for entry in found:
            if entry in printed:
                raise JobError(
                    f"{search.options.list}: {entry.decode(errors='backslashreplace')} is listed "
                    "as two kinds of entry, whose counts cannot be distinguished; list it as one"
                )
            printed.add(entry)
        if search.options.summary == "--tally":
            yield b"".join(b"%d\t%s\n" % (counts[entry], entry) for entry in found)
        else:
            yield b"".join(entry + b"\n" for entry in entries if entry not in counts)
