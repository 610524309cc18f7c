"""The exception and the warning that name a location in a file."""


class _LocatedMessage(Exception):
    def __init__(
        self, message: str, path: str | None = None, line_number: int | None = None
    ) -> None:
        super().__init__(message, path, line_number)
        self.message = message
        self.path = path
        self.line_number = line_number

    def __str__(self) -> str:
        location = ":".join(str(part) for part in (self.path, self.line_number) if part)
        return f"{location}: {self.message}" if location else self.message


class Error(_LocatedMessage, ValueError):
    """A list, file or column has contents that cannot be used.

    It has the attributes message, path and line_number; the last two may be None. A file that the
    system cannot read raises OSError instead.
    """

    __module__ = "riddle"


class InputWarning(_LocatedMessage, UserWarning):
    """A problem that did not stop the call, such as skipped lines. It has Error's attributes."""

    __module__ = "riddle"
