"""Runs the job, and one riddle process beside it."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from harness import RIDDLE, UTF8, grep, riddle, write
from pyspark import SparkContext
from riddle_spark.job import run_job
from riddle_spark.options import parse_options


def compile_list(entries: bytes, *options: str, name: str = "list.riddle") -> None:
    assert riddle("build", *options, write("entries", entries), "-o", name, env=UTF8).status == 0


def read_parts() -> list[bytes]:
    marker, *found = sorted(Path("out").iterdir())
    assert marker.name == "_SUCCESS"
    assert all(path.name.startswith("part-") for path in found)
    return [path.read_bytes() for path in found]


def run_single_process(*options: str, files: list[str], env: dict[str, str] = UTF8) -> bytes:
    text = [] if {"--tally", "--missing"} & set(options) else ["-a"]
    paths = [Path(name).absolute() for name in files]
    result = grep("-h", *text, *options, "-f", "list.riddle", *paths, env=env)
    assert result.status in (0, 1), result.err
    return bytes(result.out)


@dataclass(frozen=True)
class Cluster:
    spark: SparkContext

    def run(self, *arguments: str) -> None:
        run_job(self.spark, parse_options(["--riddle", RIDDLE, *arguments]))

    def grep(self, *arguments: str) -> bytes:
        """Runs the job with list.riddle into a new directory `out`, and returns its output."""
        shutil.rmtree("out", ignore_errors=True)
        self.run("-f", "list.riddle", "--output", "out", *arguments)
        return b"".join(read_parts())
