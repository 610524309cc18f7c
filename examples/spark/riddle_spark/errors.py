"""The job's exception type, and its transfer from a task to the driver."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

_MESSAGE_IN_TRACEBACK = re.compile(r'^[\w.]+\.TaskError: (".*")$', re.MULTILINE)


class JobError(Exception):
    """An error whose message is printed to the user without a traceback."""


class TaskError(Exception):
    """Spark gives the driver only a traceback as text, so this holds its message as JSON."""


@contextmanager
def encode_task_errors() -> Iterator[None]:
    try:
        yield
    except (JobError, OSError) as error:
        raise TaskError(json.dumps(str(error))) from error


@contextmanager
def decode_task_errors() -> Iterator[None]:
    try:
        yield
    except Exception as failure:
        if match := _MESSAGE_IN_TRACEBACK.search(str(failure)):
            raise JobError(json.loads(match[1])) from failure
        raise
