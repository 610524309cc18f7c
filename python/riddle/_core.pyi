from collections.abc import Iterator
from typing import Any, NamedTuple, Self, final, overload

from riddle._arguments import ArrowColumn, Key, Keys, ListInput
from riddle._errors import InputWarning

VERSION: str
RIDDLE_MAX_NAME_SIZE: int
RIDDLE_COLUMN_IS_LISTED: int
RIDDLE_COLUMN_GET_LABELS: int
RIDDLE_COLUMN_CONTAINS_ANY: int
RIDDLE_COLUMN_EXTRACT_ALL: int
RIDDLE_COLUMN_REPLACE_ALL: int

# These four are struct sequences, which lack the underscore methods of a NamedTuple.
class Match(NamedTuple):
    start: int
    end: int
    entry: str
    label: str | None

class FileMatch(NamedTuple):
    path: str
    line_number: int
    offset: int
    text: str
    entry: str | None
    label: str | None
    record: str

class Source(NamedTuple):
    name: str | None
    entry: str
    label: str | None
    attributes: dict[str, str]

class Entry(NamedTuple):
    text: str | None
    label: str | None
    sources: list[Source]

@final
class Column:
    def __arrow_c_array__(self, requested_schema: Any = None) -> tuple[Any, Any]: ...
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Any: ...
    def __iter__(self) -> Iterator[Any]: ...
    def to_list(self) -> list[Any]: ...

class List:
    @property
    def kind(self) -> str: ...
    @property
    def ignore_case(self) -> bool: ...
    @property
    def false_positive_rate(self) -> float: ...
    @property
    def _has_empty_labels(self) -> bool: ...
    def __contains__(self, key: Key | None, /) -> bool: ...
    def lookup(self, key: Key | None, /) -> Entry | None: ...
    def find_all(
        self, text: str | bytes, /, *, whole_words: bool = False, overlapping: bool = False
    ) -> list[Match]: ...
    @classmethod
    def _build(
        cls,
        entries: ArrowColumn | Keys,
        labels: ArrowColumn | Keys | None,
        exceptions: List | None,
        kind: str,
        ignore_case: bool,
        window_size: int,
        threads: int,
        /,
    ) -> Self: ...
    @classmethod
    def _load(
        cls,
        inputs: tuple[ListInput, ...],
        exceptions: tuple[ListInput, ...],
        kind: str | None,
        ignore_case: bool,
        window_size: int,
        columns: tuple[bytes, ...],
        label_columns: tuple[bytes, ...],
        encoding: str | None,
        exact: bool,
        header: bool,
        has_empty_labels: bool,
        threads: int,
        stop_flag: bytearray,
        /,
    ) -> tuple[Self, list[InputWarning]]: ...
    def _save(self, path: bytes, name: bytes, serial: int, expires: int, /) -> None: ...
    def _get_file(self) -> bytes | None: ...
    def _apply(
        self,
        operation: int,
        column: ArrowColumn | Keys,
        whole_words: bool,
        overlapping: bool,
        replacement: str | bytes | None,
        mask: bool,
        /,
    ) -> Column | list[Any]: ...
    def _search(
        self,
        paths: tuple[bytes, ...],
        fields: tuple[bytes, ...],
        whole_words: bool,
        whole_lines: bool,
        encoding: str | None,
        delimiter: bytes,
        header: bool,
        format: str | None,
        /,
    ) -> Iterator[FileMatch | Exception]: ...
    def _get_entry_texts(self, first_id: int, count: int, /) -> list[str]: ...
    def _collect_warnings(self) -> list[InputWarning]: ...
    def _count_entries(self) -> tuple[int, int]: ...

class BloomFilter:
    def __contains__(self, key: Key | None, /) -> bool: ...
    def add(self, key: Key, /) -> bool: ...
    def update(self, column: ArrowColumn | Keys, /) -> None: ...
    @overload
    def isin(self, column: ArrowColumn, /) -> Column: ...
    @overload
    def isin(self, column: Keys, /) -> list[bool | None]: ...
    @classmethod
    def _create(cls, capacity: int, rate: float, use_seed: bool, seed: int, /) -> Self: ...
    @classmethod
    def _load_file(cls, path: bytes, /) -> Self: ...
    @classmethod
    def _deserialize(cls, saved: bytes, /) -> Self: ...
    def _save_file(self, path: bytes, /) -> None: ...
    def _serialize(self) -> bytes: ...
    def _measure(self) -> tuple[int, int, float, float]: ...
