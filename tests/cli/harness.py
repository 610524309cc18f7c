"""Runs the program under test, and GNU grep beside it."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RIDDLE = os.environ.get("RIDDLE", str(ROOT / "build/release/riddle"))
BUILD = Path(RIDDLE).parent
SANITIZED = bool(os.environ.get("RIDDLE_SANITIZE"))
THREAD_SANITIZED = os.environ.get("RIDDLE_SANITIZE") == "thread"
UTF8 = {"LC_ALL": "C.UTF-8"}
# A sanitizer's usual exit status, 1, would be mistaken for "no match".
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "LC_ALL": "C",
    "ASAN_OPTIONS": "exitcode=99",
    "UBSAN_OPTIONS": "exitcode=99",
}


@dataclass
class Result:
    status: int
    out: bytes
    err: bytes = b""


def run(command, stdin=b"", env=None, **options):
    """`stdin` is bytes, which are written to a pipe, or an open file."""
    options["input" if isinstance(stdin, bytes) else "stdin"] = stdin
    options.setdefault("stdout", subprocess.PIPE)
    process = subprocess.run(
        command, stderr=subprocess.PIPE, env=ENVIRONMENT | (env or {}), timeout=120, **options
    )
    return Result(process.returncode, process.stdout, process.stderr)


def riddle(*arguments, **options):
    return run([RIDDLE, *arguments], **options)


def grep(*arguments, **options):
    return riddle("grep", *arguments, **options)


def assert_error(result, cause):
    assert result.status == 2
    assert cause in result.err


def gnu_grep(*arguments, **options):
    result = run(["grep", "-F", *arguments], **options)
    result.err = result.err.replace(b"grep: ", b"riddle: ")
    return result


def start(*arguments):
    pipe = subprocess.PIPE
    command = [RIDDLE, *arguments]
    return subprocess.Popen(command, 0, stdin=pipe, stdout=pipe, stderr=pipe, env=ENVIRONMENT)


def start_grep(*arguments):
    return start("grep", *arguments)


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return name


def without_list_warnings(result):
    result.err = re.sub(rb"riddle: list: warning: .*\n", b"", result.err)
    return result


def search(entries, data, *options, **run_options):
    """Runs with the list in the file `list` and the data in `data`."""
    return grep(*options, "-f", write("list", entries), write("data", data), **run_options)


def compress(tool, data):
    return subprocess.run([tool, "-c"], input=data, capture_output=True, check=True).stdout


def make_numbered_lines(count):
    return b"".join(b"line %d of the log\n" % number for number in range(count))
