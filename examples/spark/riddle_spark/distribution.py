"""Sends the lists, the program and this package to each executor, once."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pyspark import SparkContext, SparkFiles

from .errors import JobError
from .options import Options
from .program import Program
from .search import Search
from .storage import parse_location

# These libraries must match the executor's dynamic loader, so they are not distributed.
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so")


@dataclass(frozen=True)
class Distribution:
    options: Options
    lists: Sequence[str]
    archive: str

    def unpack(self) -> Search:
        """Returns the search with this executor's local paths."""
        options, directory = self.options, os.path.abspath(SparkFiles.get(self.archive))
        if options.executor_riddle:
            program = Program(options.executor_riddle)
        else:
            program = Program(f"{directory}/riddle", libraries=directory)
            os.chmod(program.path, 0o755)  # Spark unpacks an archive without its modes
        return Search(options, program, [SparkFiles.get(name) for name in self.lists])


def make_unique_name(name: str) -> str:
    """Spark identifies a distributed file by its base name, for as long as the context lives."""
    return f"riddle-{uuid.uuid4().hex}-{name}"


def stage_search(options: Options, directory: Path) -> Search:
    """Copies the lists, so that a late executor gets the same version, and tests the command."""
    if not (path := shutil.which(options.riddle)):
        raise JobError(f"{options.riddle}: no such program on the driver; give --riddle PATH")
    program = Program(path)
    lists = [
        str(directory / make_unique_name("list")),
        *(str(directory / make_unique_name("x")) for _ in options.exceptions),
    ]
    for source, copy in zip([options.list, *options.exceptions], lists, strict=True):
        parse_location(source).download(copy)
    # `riddle info` rejects a text list, which every task would have to compile again.
    info = b"".join(program.stream(["info", lists[0]], names={lists[0]: options.list}))
    if re.search(rb"^kind: +dna$", info, re.MULTILINE):
        options = replace(options, is_dna=True)
    search = Search(options, program, lists)
    b"".join(search.run([options.summary, "-q"] if options.summary else [], warnings=sys.stderr))
    return search


def pack_program(path: str, archive: Path) -> None:
    """Archives the program with its shared libraries, which few clusters have installed."""
    linked = subprocess.run(["ldd", path], capture_output=True, text=True, check=False).stdout
    with tarfile.open(archive, "w", dereference=True) as packed:
        packed.add(path, "riddle")
        for name, library in re.findall(r"^\s(\S+) => (/.*) \(0x", linked, re.MULTILINE):
            if not GLIBC.match(name):
                packed.add(library, name)


def distribute(spark: SparkContext, search: Search, directory: Path) -> Distribution:
    package = Path(__file__).parent
    # A package that is not a directory is in a zip file, which --py-files has distributed.
    if package.is_dir():
        code = str(directory / make_unique_name("code"))
        spark.addPyFile(shutil.make_archive(code, "zip", package.parent, package.name))
    archive = directory / make_unique_name("program.tar")
    if not search.options.executor_riddle:
        pack_program(search.program.path, archive)
        spark.addArchive(str(archive))
    for path in search.lists:
        spark.addFile(path)
    return Distribution(search.options, [Path(path).name for path in search.lists], archive.name)
