"""The output directory, which has _SUCCESS only once it is complete."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from .errors import JobError
from .storage import Location


@dataclass(frozen=True)
class Result:
    directory: Location

    @property
    def temporary_directory(self) -> Location:
        return self.directory / "_temporary"

    def write_temporary_part(self, name: str, blocks: Iterable[bytes]) -> str:
        """Each task attempt has its own `name`, so a failed or repeated attempt is harmless."""
        with (self.temporary_directory / name).create() as part:
            for block in blocks:
                part.write(block)
        return name

    def commit(self, part_names: Sequence[str]) -> None:
        digits = max(5, len(str(len(part_names))))

        def publish_part(index: int) -> None:
            (self.temporary_directory / part_names[index]).move(
                self.directory / f"part-{index:0{digits}}"
            )

        with ThreadPoolExecutor() as threads:
            list(threads.map(publish_part, range(len(part_names))))
        # A speculative attempt may still be writing there. Readers skip the directory.
        with suppress(OSError):
            self.temporary_directory.remove_directory()
        (self.directory / "_SUCCESS").create().close()


@contextmanager
def create_result(directory: Location) -> Iterator[Result]:
    if directory.exists():
        raise JobError(
            f"{directory}: the output directory exists; remove it or choose another --output"
        )
    result = Result(directory)
    directory.make_directory()
    try:
        result.temporary_directory.make_directory()
        yield result
    except BaseException:
        with suppress(OSError):
            directory.remove_directory()
        raise
