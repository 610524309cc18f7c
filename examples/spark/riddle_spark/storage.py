"""Files as raw bytes: mounted on every machine, or in a store that pyarrow reaches.

Spark's own readers are unsuitable: they end lines at a lone CR, replace bytes that are not UTF-8,
and recognize a compressed file only by its name.
"""

import os
import re
import shutil
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, BinaryIO, cast
from urllib.parse import unquote, urlsplit

from .errors import JobError

# Each read from an object store is a request.
BLOCK_SIZE = 8 << 20


def is_hidden(name: str) -> bool:
    """Hadoop's rule, which keeps _SUCCESS, _temporary and .crc files out of a data set."""
    return name.startswith(("_", "."))


@dataclass(frozen=True)
class Location(ABC):
    """A file or directory. Its str() is the name to show."""

    path: str

    def __truediv__(self, name: str) -> "Location":
        return replace(self, path=os.path.join(self.path, name))

    def download(self, target: str) -> None:
        with self.open() as source, open(target, "wb") as copy:
            shutil.copyfileobj(source, copy, BLOCK_SIZE)

    @abstractmethod
    def list_files(self) -> Iterator[tuple["Location", int]]:
        """Yields this file, or each file under this directory, with its size."""

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def open(self) -> BinaryIO: ...

    @abstractmethod
    def create(self) -> BinaryIO: ...

    @abstractmethod
    def make_directory(self) -> None: ...

    @abstractmethod
    def remove_directory(self) -> None: ...

    @abstractmethod
    def move(self, target: "Location") -> None: ...


@dataclass(frozen=True)
class LocalPath(Location):
    def __str__(self) -> str:
        return self.path

    def list_files(self) -> Iterator[tuple[Location, int]]:
        status = os.stat(self.path)
        if stat.S_ISREG(status.st_mode):
            yield self, status.st_size
        elif stat.S_ISDIR(status.st_mode):
            for name in os.listdir(self.path):
                if not is_hidden(name):
                    yield from (self / name).list_files()
        else:
            raise JobError(f"{self}: executors can read only files and directories")

    def exists(self) -> bool:
        return os.path.lexists(self.path)

    def open(self) -> BinaryIO:
        return open(self.path, "rb")

    def create(self) -> BinaryIO:
        return open(self.path, "wb")

    def make_directory(self) -> None:
        os.makedirs(self.path)

    def remove_directory(self) -> None:
        shutil.rmtree(self.path)

    def move(self, target: Location) -> None:
        os.rename(self.path, target.path)


@cache
def connect(uri: str) -> tuple[Any, str]:
    """Returns the file system and path of `uri`, using this machine's credentials."""
    try:
        from pyarrow.fs import FileSystem

        return cast(tuple[Any, str], FileSystem.from_uri(uri))
    except (ImportError, ValueError) as error:
        raise JobError(
            f"{urlsplit(uri).scheme}:// paths need pyarrow's support: {error}"
        ) from error


@dataclass(frozen=True)
class RemotePath(Location):
    uri: str  # the command-line argument that names this path or an ancestor

    def __str__(self) -> str:
        parts = urlsplit(self.uri)
        # A bucket is part of the path, and a name node is not. A password is never shown.
        host = parts.netloc.rpartition("@")[2] if self.path.startswith("/") else ""
        return f"{parts.scheme}://{host}{self.path}"

    @property
    def store(self) -> Any:
        return connect(self.uri)[0]

    def list_files(self) -> Iterator[tuple[Location, int]]:
        from pyarrow.fs import FileSelector

        info = self.store.get_file_info(self.path)
        if info.is_file:
            yield self, info.size
            return
        if not self.exists():
            raise JobError(f"{self}: No such file or directory")
        for info in self.store.get_file_info(FileSelector(self.path, recursive=True)):
            relative_path = info.path.partition(self.path)[2]
            if info.is_file and not any(map(is_hidden, relative_path.split("/"))):
                yield replace(self, path=info.path), info.size

    def exists(self) -> bool:
        from pyarrow.fs import FileType

        return bool(self.store.get_file_info(self.path).type != FileType.NotFound)

    def open(self) -> BinaryIO:
        return cast(BinaryIO, self.store.open_input_file(self.path))

    def create(self) -> BinaryIO:
        return cast(BinaryIO, self.store.open_output_stream(self.path, compression=None))

    def make_directory(self) -> None:
        self.store.create_dir(self.path)

    def remove_directory(self) -> None:
        self.store.delete_dir(self.path)

    def move(self, target: Location) -> None:
        self.store.move(self.path, target.path)


def parse_location(argument: str) -> Location:
    if argument.startswith("file:/"):
        return LocalPath(unquote(urlsplit(argument).path))
    if not re.match(r"[a-z][a-z0-9]*://", argument):
        # An executor has another working directory.
        return LocalPath(os.path.join(os.getcwd(), argument))
    uri = re.sub("^s3a:", "s3:", argument)
    return RemotePath(connect(uri)[1], uri)
