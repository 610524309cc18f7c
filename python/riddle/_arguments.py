"""The types of arguments that several methods take, and their conversion for riddle._core."""

import operator
import os
from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias


class ArrowArray(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> Any: ...


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


ArrowColumn: TypeAlias = ArrowArray | ArrowStream
Key: TypeAlias = str | bytes | int
Keys: TypeAlias = Iterable[Key | None]
Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Fields: TypeAlias = str | int | Iterable[str | int] | None
ListInput: TypeAlias = tuple[bytes, bytes | None]  # a path, and its contents if they were read


def encode_paths(paths: Path | Iterable[Path]) -> tuple[bytes, ...]:
    if isinstance(paths, str | bytes | os.PathLike):
        return (os.fsencode(paths),)
    return tuple(os.fsencode(path) for path in paths)


def encode_fields(fields: Fields, name: str) -> tuple[bytes, ...]:
    if fields is None:
        return ()
    items = [fields] if isinstance(fields, str | bytes | int) else list(fields)
    for item in items:
        if not isinstance(item, str | int):
            raise TypeError(f"{name} must be a name or a number from 1, not {item!r}")
    return tuple(str(item).encode() for item in items)


def check_integer(value: int, name: str, minimum: int, bit_count: int) -> int:
    try:
        value = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be int, not {type(value).__name__}") from None
    if not minimum <= value < 2**bit_count:
        raise ValueError(f"{name} must be from {minimum} to {2**bit_count - 1}, not {value}")
    return value
