"""One riddle grep command, which differs between the driver and the executors only in its paths."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO

from .errors import JobError
from .options import Options
from .program import Program


def is_missing_field_error(error: JobError) -> bool:
    pattern = (
        r'riddle exited with 2\n(riddle: .*warning: .*\n)*riddle: no record has the field ".*"'
    )
    return bool(re.fullmatch(pattern, str(error)))


@dataclass(frozen=True)
class Search:
    options: Options
    program: Program
    lists: Sequence[str]  # this machine's copies of the list, and then of the exceptions
    requires_fields: bool = False

    def run(
        self,
        extra_arguments: Sequence[str],
        stdin: Iterable[bytes] = (),
        names: Mapping[str, str] | None = None,
        warnings: IO[str] | None = None,
    ) -> Iterator[bytes]:
        options = self.options
        # Whether a line is suppressed as binary depends on all the lines before it.
        text = [] if options.summary else ["-a"]
        command = ["grep", "-h", *text] if options.command == "grep" else [options.command]
        fields = [f"--field={field}" for field in options.fields]
        main, *exceptions = self.lists
        lists = ["-f", main, *(f"--except={path}" for path in exceptions)]
        list_names = dict(zip(self.lists, [options.list, *options.exceptions], strict=True))
        arguments = [*command, *options.flags, *fields, *lists, *extra_arguments]
        try:
            yield from self.program.stream(
                arguments, stdin, {**list_names, **(names or {})}, warnings
            )
        except JobError as error:
            # The output is complete, and another split may have the field.
            if self.requires_fields or not is_missing_field_error(error):
                raise
