"""riddle.List."""

import os
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, AnyStr, Self, overload

from riddle import _core
from riddle._arguments import (
    ArrowColumn,
    Fields,
    Keys,
    ListInput,
    Path,
    check_integer,
    encode_fields,
    encode_paths,
)
from riddle._core import Column, FileMatch, Match
from riddle._errors import Error, InputWarning
from riddle._interrupts import call_interruptibly

_COMPILED_LIST_MAGIC = b"\x89RIDDLE\n"
_ENTRIES_PER_BATCH = 4096
# Beside a list of one of these kinds, an exception may be of any of them.
_TOKEN_KINDS = ("domain", "ip", "digest", "url", "email")
# An entry of these kinds cannot match if it is shorter than window_size.
_WINDOW_KINDS = ("dna", "passage")


def _choose_thread_count(threads: int | None) -> int:
    if threads is None:
        return len(os.sched_getaffinity(0))
    return check_integer(threads, "threads", 1, 16)


def _convert_window_size(window_size: int | None, kind: str | None) -> int:
    if window_size is None:
        return 0
    if kind not in (*_WINDOW_KINDS, None):
        raise ValueError(f"window_size requires kind 'dna' or 'passage', not {kind!r}")
    return check_integer(window_size, "window_size", 1, 16)


def _get_label(match: Match) -> str:
    if match.label is None:
        raise Error(f"the entry {match.entry!r} has no label; pass a replacement, or mask=True")
    return match.label


def _check_mask(mask: bool, replacement: object) -> None:
    if mask and replacement is not None:
        raise TypeError("replacement cannot be combined with mask=True")


def _create_mask(matched: AnyStr) -> AnyStr:
    if isinstance(matched, bytes):
        return b"*" * len(matched.decode(errors="surrogateescape"))
    return "*" * len(matched)


def _read_input(path: bytes) -> ListInput:
    with open(os.fsdecode(path), "rb") as file:
        return path, file.read()


def _read_if_compiled(path: bytes) -> ListInput:
    """The library would map the file, under a lease that does not protect a forked process."""
    if os.path.isfile(path):
        with open(os.fsdecode(path), "rb") as file:
            if os.pread(file.fileno(), len(_COMPILED_LIST_MAGIC), 0) == _COMPILED_LIST_MAGIC:
                return path, file.read()
    return path, None


def _check_exception_list(exceptions: "List") -> "List":
    if exceptions._has_exceptions():
        raise ValueError("exceptions is a list that has exceptions itself")
    return exceptions


def _report_problems(
    items: Iterator[FileMatch | Exception], on_error: Callable[[Exception], object] | None
) -> Generator[FileMatch, None, None]:
    try:
        for item in items:
            if not isinstance(item, Exception):
                yield item
            elif isinstance(item, InputWarning):
                warnings.warn(item, stacklevel=2)
            elif on_error:
                on_error(item)
            else:
                raise item
    finally:
        del items  # This stops the search, which a traceback would keep alive.


class List(_core.List):
    """An immutable list of entries with optional labels, for look-ups and for scans of text.

    entries is an iterable or an Arrow column of str, bytes or int, or a mapping of entry to label.
    Nulls are skipped, and text is taken exactly as it is. labels is a second iterable or column.
    kind is "text", "domain", "ip", "digest", "url", "email", "mixed", "glob", "dna" or "passage".
    exceptions is a List, or more entries: a key or match within one of them is suppressed.
    window_size is the number of bases (dna) or words (passage) of an entry that make a match.
    threads limits the threads of every call; by default there is one for each core.

    The methods for columns return a Column for an Arrow column, and a list for any other iterable.
    A null gives a null. Threads may share a list, and it can be pickled.
    """

    __module__ = "riddle"
    _threads: int | None
    _exception_list: "List | None" = None
    # The arguments of _load_inputs that reproduce the exceptions of a loaded list, for pickling.
    _exception_arguments: "dict[str, Any] | None" = None

    def __new__(
        cls,
        entries: Keys | ArrowColumn | Mapping[Any, Any] = (),
        kind: str = "text",
        *,
        labels: Keys | ArrowColumn | None = None,
        exceptions: "List | Keys | ArrowColumn | None" = None,
        ignore_case: bool = False,
        window_size: int | None = None,
        threads: int | None = None,
    ) -> Self:
        if isinstance(entries, Mapping):
            if labels is not None:
                raise TypeError("labels cannot be combined with a mapping, whose values are labels")
            labels = entries.values()
        if isinstance(exceptions, List):
            _check_exception_list(exceptions)
        elif exceptions is not None:
            exceptions = List(
                exceptions,
                "mixed" if kind in _TOKEN_KINDS else kind,
                ignore_case=ignore_case,
                window_size=window_size,
                threads=threads,
            )
        self = cls._build(
            entries,
            labels,
            exceptions,
            kind,
            ignore_case,
            _convert_window_size(window_size, kind),
            _choose_thread_count(threads),
        )
        self._threads = threads
        self._exception_list = exceptions
        if kind in _WINDOW_KINDS:
            for problem in self._collect_warnings():
                warnings.warn(problem, stacklevel=2)
        return self

    @classmethod
    def load(
        cls,
        paths: Path | Iterable[Path],
        kind: str | None = None,
        *,
        column: Fields = None,
        label_column: Fields = None,
        header: bool = True,
        exceptions: "List | Path | Iterable[Path] | None" = None,
        ignore_case: bool = False,
        window_size: int | None = None,
        encoding: str | None = None,
        exact: bool = False,
        threads: int | None = None,
    ) -> Self:
        """Read one file or several, in any format that `riddle grep -f` takes.

        kind defaults to what the files state, or else to "text". column and label_column select
        from CSV, TSV or JSON, by name, path or number from 1; without header, the first row is an
        entry. exceptions is a List, or files as `--except` takes them. With exact, text entries are
        the lines' bytes, neither trimmed nor normalized. Skipped lines give an InputWarning.
        """
        inputs = tuple(map(_read_if_compiled, encode_paths(paths)))
        exception_inputs: tuple[ListInput, ...] = ()
        if isinstance(exceptions, List):
            exception_inputs = (_check_exception_list(exceptions)._compile(),)
        elif exceptions is not None:
            exception_inputs = tuple(map(_read_input, encode_paths(exceptions)))
        self, problems = cls._load_inputs(
            inputs,
            exceptions=exception_inputs,
            kind=kind,
            ignore_case=ignore_case,
            window_size=_convert_window_size(window_size, kind),
            columns=encode_fields(column, "column"),
            label_columns=encode_fields(label_column, "label_column"),
            encoding=encoding,
            exact=exact,
            header=header,
            threads=threads,
        )
        if rate := self.false_positive_rate:
            message = f"the list is a Bloom filter, and matches up to {rate:g} of unlisted keys"
            problems.append(InputWarning(message))
        for problem in problems:
            warnings.warn(problem, stacklevel=2)
        return self

    @classmethod
    def _load_inputs(
        cls,
        inputs: tuple[ListInput, ...],
        *,
        ignore_case: bool,
        threads: int | None,
        exceptions: tuple[ListInput, ...] = (),
        kind: str | None = None,
        window_size: int = 0,
        columns: tuple[bytes, ...] = (),
        label_columns: tuple[bytes, ...] = (),
        encoding: str | None = None,
        exact: bool = False,
        header: bool = True,
        has_empty_labels: bool = False,
    ) -> tuple[Self, list[InputWarning]]:
        stop_flag = bytearray(1)
        try:
            self, problems = call_interruptibly(
                cls._load,
                inputs,
                exceptions,
                kind,
                ignore_case,
                window_size,
                columns,
                label_columns,
                encoding,
                exact,
                header,
                has_empty_labels,
                _choose_thread_count(threads),
                stop_flag,
            )
        finally:
            stop_flag[0] = 1  # An interrupted load stops reading its pipes.
        self._threads = threads
        if exceptions:
            self._exception_arguments = {
                "exceptions": exceptions,
                "kind": kind and self.kind,
                "encoding": encoding,
                "exact": exact,
            }
        return self, problems

    def _has_exceptions(self) -> bool:
        return self._exception_list is not None or self._exception_arguments is not None

    def save(
        self,
        path: Path,
        *,
        name: str | None = None,
        serial: int | None = None,
        expires: int | None = None,
    ) -> None:
        """Write a compiled list, as `riddle build` does, replacing any file there atomically.

        name defaults to the file's name without ".riddle", and serial to the time. expires is a
        time too, in seconds since 1970. A compiled list cannot hold exceptions.
        """
        if self._has_exceptions():
            raise Error("a list with exceptions cannot be saved; save both lists separately")
        encoded_path = os.fsencode(path)
        encoded_name = os.path.basename(encoded_path).removesuffix(b".riddle")
        if name is not None:
            encoded_name = os.fsencode(name)
        if len(encoded_name) > _core.RIDDLE_MAX_NAME_SIZE:
            raise ValueError(f"name must have at most {_core.RIDDLE_MAX_NAME_SIZE} bytes")
        self._save(
            encoded_path,
            encoded_name,
            int(time.time()) if serial is None else check_integer(serial, "serial", 0, 64),
            0 if expires is None else check_integer(expires, "expires", 1, 63),
        )

    def replace(
        self,
        text: AnyStr,
        replacement: AnyStr | Callable[[Match], AnyStr] | None = None,
        *,
        whole_words: bool = False,
        mask: bool = False,
    ) -> AnyStr:
        """Replace each leftmost-longest match: by default with its entry's label.

        replacement may be a function, which receives each Match. With mask, each character of a
        match becomes "*".
        """
        _check_mask(mask, replacement)
        parts = []
        end = 0
        for match in self.find_all(text, whole_words=whole_words):
            parts.append(text[end : match.start])
            end = match.end
            if mask:
                parts.append(_create_mask(text[match.start : end]))
            elif callable(replacement):
                parts.append(replacement(match))
            elif replacement is not None:
                parts.append(replacement)
            elif isinstance(text, bytes):
                parts.append(_get_label(match).encode(errors="surrogateescape"))
            else:
                parts.append(_get_label(match))
        parts.append(text[end:])
        return text[:0].join(parts)

    def search(
        self,
        paths: Path | Iterable[Path],
        field: Fields = None,
        *,
        whole_words: bool = False,
        whole_lines: bool = False,
        encoding: str | None = None,
        format: str | None = None,
        delimiter: str | None = None,
        header: bool = True,
        on_error: Callable[[Exception], object] | None = None,
    ) -> Generator[FileMatch, None, None]:
        """Yield the leftmost-longest matches in files, directories and archives, in order.

        field restricts the search to columns of CSV or TSV, or to paths in JSON Lines; delimiter
        and header describe such a table. With whole_lines, a match is a whole line or field. A file
        that cannot be read raises its exception, unless on_error is there to receive it. Closing
        the iterator stops the search.

        format is "lines", "csv", "tsv", "jsonl", "fastq" or "fasta". By default a record is a line,
        or with field, the format is detected.
        """
        encoded_paths = encode_paths(paths)
        if delimiter is not None and not (
            isinstance(delimiter, str) and len(delimiter.encode()) == 1
        ):
            raise ValueError(f"delimiter must be one ASCII character, not {delimiter!r}")
        # To the library, no path means the working directory.
        items: Iterator[FileMatch | Exception] = iter(())
        if encoded_paths:
            items = self._search(
                encoded_paths,
                encode_fields(field, "field"),
                whole_words,
                whole_lines,
                encoding,
                (delimiter or "\0").encode(),
                header,
                format,
            )
        return _report_problems(items, on_error)

    @overload
    def isin(self, column: ArrowColumn) -> Column: ...
    @overload
    def isin(self, column: Keys) -> list[bool | None]: ...
    def isin(self, column: ArrowColumn | Keys) -> Column | list[Any]:
        """Return whether each whole value is listed, as `value in self` does."""
        return self._apply(_core.RIDDLE_COLUMN_IS_LISTED, column, False, False, None, False)

    @overload
    def get_labels(self, column: ArrowColumn) -> Column: ...
    @overload
    def get_labels(self, column: Keys) -> list[str | None]: ...
    def get_labels(self, column: ArrowColumn | Keys) -> Column | list[Any]:
        """Return the label of each whole value; null if it is not listed or has no label."""
        return self._apply(_core.RIDDLE_COLUMN_GET_LABELS, column, False, False, None, False)

    @overload
    def contains_any(self, column: ArrowColumn, *, whole_words: bool = False) -> Column: ...
    @overload
    def contains_any(
        self, column: Iterable[AnyStr | None], *, whole_words: bool = False
    ) -> list[bool | None]: ...
    def contains_any(
        self, column: ArrowColumn | Keys, *, whole_words: bool = False
    ) -> Column | list[Any]:
        """Return whether each value has a match anywhere in it."""
        return self._apply(
            _core.RIDDLE_COLUMN_CONTAINS_ANY, column, whole_words, False, None, False
        )

    @overload
    def extract_all(
        self, column: ArrowColumn, *, whole_words: bool = False, overlapping: bool = False
    ) -> Column: ...
    @overload
    def extract_all(
        self,
        column: Iterable[AnyStr | None],
        *,
        whole_words: bool = False,
        overlapping: bool = False,
    ) -> list[list[AnyStr] | None]: ...
    def extract_all(
        self, column: ArrowColumn | Keys, *, whole_words: bool = False, overlapping: bool = False
    ) -> Column | list[Any]:
        """Return, for each value, the list of the texts that find_all matches in it."""
        return self._apply(
            _core.RIDDLE_COLUMN_EXTRACT_ALL, column, whole_words, overlapping, None, False
        )

    @overload
    def replace_all(
        self,
        column: ArrowColumn,
        replacement: str | bytes | None = None,
        *,
        whole_words: bool = False,
        mask: bool = False,
    ) -> Column: ...
    @overload
    def replace_all(
        self,
        column: Iterable[AnyStr | None],
        replacement: str | bytes | None = None,
        *,
        whole_words: bool = False,
        mask: bool = False,
    ) -> list[AnyStr | None]: ...
    def replace_all(
        self,
        column: ArrowColumn | Keys,
        replacement: str | bytes | None = None,
        *,
        whole_words: bool = False,
        mask: bool = False,
    ) -> Column | list[Any]:
        """Return each value with its matches replaced: by default with their entries' labels.

        With mask, each character of a match becomes "*".
        """
        _check_mask(mask, replacement)
        return self._apply(
            _core.RIDDLE_COLUMN_REPLACE_ALL, column, whole_words, False, replacement, mask
        )

    @cached_property
    def _counts(self) -> tuple[int, int]:
        return self._count_entries()

    def __len__(self) -> int:
        """Return the number of distinct entries."""
        return self._counts[1]

    def __iter__(self) -> Iterator[str]:
        """Yield the distinct entries in order of addition, each in its normal form."""
        id_count = self._counts[0]
        for first_id in range(0, id_count, _ENTRIES_PER_BATCH):
            yield from self._get_entry_texts(first_id, min(_ENTRIES_PER_BATCH, id_count - first_id))

    def __repr__(self) -> str:
        return f"<riddle.List of kind {self.kind!r} and length {len(self)}>"

    def _compile(self) -> ListInput:
        compiled = self._get_file()
        if compiled is not None:
            return b"", compiled
        import tempfile  # It would double the time of `import riddle`.

        with tempfile.TemporaryDirectory() as directory:
            path = os.fsencode(os.path.join(directory, "list.riddle"))
            self._save(path, b"list", int(time.time()), 0)
            return b"", _read_input(path)[1]

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[ListInput, dict[str, Any]]]:
        arguments: dict[str, Any] = {
            "ignore_case": self.ignore_case,
            "has_empty_labels": self._has_empty_labels,
            "threads": self._threads,
            **(self._exception_arguments or {}),
        }
        if self._exception_list is not None:
            arguments["exceptions"] = (self._exception_list._compile(),)
        return self._unpickle, (self._compile(), arguments)

    @classmethod
    def _unpickle(cls, compiled: ListInput, arguments: dict[str, Any]) -> Self:
        return cls._load_inputs((compiled,), **arguments)[0]
