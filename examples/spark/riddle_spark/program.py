"""Runs riddle, on the driver or an executor, and checks its exit status."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedReader
from typing import IO, cast

from .errors import JobError

PIPE_READ_SIZE = 1 << 20
MAX_STDERR_SIZE = 16 << 10


def write_blocks(pipe: IO[bytes], blocks: Iterable[bytes]) -> None:
    # If riddle stops reading, its exit status reports the cause.
    with suppress(BrokenPipeError), pipe:
        for block in blocks:
            pipe.write(block)


@dataclass(frozen=True)
class Program:
    path: str
    libraries: str | None = None

    def make_environment(self) -> dict[str, str]:
        return {**os.environ, **({"LD_LIBRARY_PATH": self.libraries} if self.libraries else {})}

    def stream(
        self,
        arguments: Sequence[str],
        stdin: Iterable[bytes] = (),
        names: Mapping[str, str] | None = None,
        warnings: IO[str] | None = None,
    ) -> Iterator[bytes]:
        """Yields riddle's output in blocks, then raises JobError unless the status is 0 or 1.

        `names` maps each temporary path that a message may contain to the user's path.
        """
        # A thread writes stdin and stderr goes to a file, so the pipes cannot deadlock.
        with tempfile.TemporaryFile() as messages, ThreadPoolExecutor(1) as thread:
            process = subprocess.Popen(
                [self.path, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=messages,
                env=self.make_environment(),
            )
            writer = thread.submit(write_blocks, cast(IO[bytes], process.stdin), stdin)
            try:
                with cast(BufferedReader, process.stdout) as output:
                    while block := output.read(PIPE_READ_SIZE):
                        yield block
                status = process.wait()
            finally:
                process.kill()
                process.wait()
            # This raises any read error, which riddle saw only as the end of its input.
            writer.result()
            messages.seek(0)
            text = messages.read(MAX_STDERR_SIZE).decode(errors="backslashreplace")
        for temporary, name in (names or {}).items():
            text = text.replace(temporary, name)
        if status not in (0, 1):
            outcome = f"was killed by signal {-status}" if status < 0 else f"exited with {status}"
            raise JobError(f"riddle {outcome}\n{text}".rstrip())
        if warnings:
            warnings.write(text)
