"""The command line: riddle grep's options, except those that need a whole file."""

import argparse
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

FORWARDED_OPTIONS = [
    ("-i", "--ignore-case", "ignore the case of text entries"),
    ("-w", "--word-regexp", "match whole words only"),
    ("-x", "--line-regexp", "match whole lines only"),
    ("-v", "--invert-match", "select the lines that do not match"),
    ("-o", "--only-matching", "print each match, not its line"),
    ("-H", "--with-filename", "print lines with their file's name"),
    ("-h", "--no-filename", "print lines without their file's name (the default)"),
    ("-a", "--text", "tally binary files as text; lines are always selected as text"),
    ("-z", "--null-data", "lines of data end in NUL"),
]
FORWARDED_LONG_OPTIONS = [
    ("--format", "FORMAT", "read the data in this record format instead of detecting it"),
    ("--delimiter", "CHAR", "split the data's columns at CHAR instead of detecting it"),
    ("--no-header", None, "read the first row of a table as a record"),
    ("--left", None, "with join, print every record, with empty labels if it is not listed"),
    ("--with", "TEXT", "with replace, replace each match with TEXT"),
    ("--mask", None, "with replace, replace each character of a match with *"),
]
UNSUPPORTED_OPTIONS = {
    "a task does not know its file position": "-n --line-number -b --byte-offset --json",
    "context may lie in another task's part of the file": (
        "-A --after-context -B --before-context -C --context -0 -1 -2 -3 -4 -5 -6 -7 -8 -9"
    ),
    "its result is for a whole file, and a task may read only a part": (
        "-c --count -l --files-with-matches -L --files-without-match -m --max-count "
        "-q --quiet -I --binary-files"
    ),
    "entries are compiled beforehand, with `riddle build`": (
        "-e --regexp --kind --column --label-column"
    ),
}


@dataclass(frozen=True)
class Options:
    command: str  # grep, join or replace
    list: str
    exceptions: Sequence[str]
    inputs: Sequence[str]
    output: str
    flags: Sequence[str]
    fields: Sequence[str]
    summary: str | None  # --tally or --missing
    split_size: int
    riddle: str
    executor_riddle: str | None
    is_dna: bool = False  # the list's kind, which makes riddle detect FASTA and FASTQ

    @property
    def record_flags(self) -> Sequence[str]:
        prefixes = ("--format=", "--delimiter=", "--no-header")
        return [flag for flag in self.flags if flag.startswith(prefixes)]

    @property
    def reads_records(self) -> bool:
        return bool(self.fields or self.record_flags or self.is_dna)


def parse_size(text: str) -> int:
    if not (match := re.fullmatch(r"([1-9][0-9]*)([KMG]?)", text)):
        raise argparse.ArgumentTypeError(
            f"invalid size {text!r}: expected one like 4096, 64K, 256M or 1G"
        )
    return int(match[1]) << {"": 0, "K": 10, "M": 20, "G": 30}[match[2]]


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="riddle_grep.py",
        usage="spark-submit %(prog)s [OPTION]... -f LIST.riddle --output DIR INPUT...",
        description="Runs riddle over a data set. Any path may be an hdfs:// or s3:// URI.",
        add_help=False,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="a file, or a directory of them")
    add("-f", "--file", action="append", required=True, metavar="LIST", help="a compiled list")
    add("--output", required=True, metavar="DIR", help="a new directory for the result")
    add(
        "--except",
        dest="exceptions",
        action="append",
        metavar="LIST",
        help="drop the matches that this list covers",
    )
    for short, long, text in FORWARDED_OPTIONS:
        add(short, long, dest="flags", action="append_const", const=short, help=text)
    add_summary = parser.add_mutually_exclusive_group().add_argument
    for name, text in (
        ("--tally", "count each entry found"),
        ("--missing", "list each entry not found"),
    ):
        add_summary(name, dest="summary", action="store_const", const=name, help=text)
    add("--command", choices=["grep", "join", "replace"], default="grep", help="what to run")
    add("--field", action="append", metavar="NAME|N", help="match only in this column or path")
    for name, metavar, text in FORWARDED_LONG_OPTIONS:
        if metavar:
            to_flag = partial("{}={}".format, name)
            add(name, dest="flags", action="append", type=to_flag, metavar=metavar, help=text)
        else:
            add(name, dest="flags", action="append_const", const=name, help=text)
    add(
        "--split-size",
        type=parse_size,
        default="256M",
        metavar="SIZE",
        help="bytes of input for each task",
    )
    add("--riddle", default="riddle", metavar="PATH", help="the riddle program on the driver")
    add(
        "--executor-riddle",
        metavar="PATH",
        help="run this program on the executors, not a copy of the driver's",
    )
    add("--help", action="help", help="show this help")
    for reason, names in UNSUPPORTED_OPTIONS.items():
        for name in names.split():
            add(name, nargs="?", action=make_rejecting_action(reason), help=argparse.SUPPRESS)
    return parser


def make_rejecting_action(reason: str) -> type[argparse.Action]:
    class RejectingAction(argparse.Action):
        def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
            parser.error(f"{self.option_strings[0]} cannot be used on Spark: {reason}")

    return RejectingAction


def parse_options(arguments: Sequence[str]) -> Options:
    parser = make_parser()
    parsed = parser.parse_args(arguments)
    if len(parsed.file) > 1:
        parser.error(f"expected one -f, got {len(parsed.file)}; `riddle build` merges lists")
    return Options(
        command=parsed.command,
        list=parsed.file[0],
        exceptions=parsed.exceptions or [],
        inputs=parsed.inputs,
        output=parsed.output,
        flags=parsed.flags or [],
        fields=parsed.field or [],
        summary=parsed.summary,
        split_size=parsed.split_size,
        riddle=parsed.riddle,
        executor_riddle=parsed.executor_riddle,
    )
