"""Globs beside ripgrep and Hyperscan, k-mers beside BBDuk, and passages beside a Python set."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from context import Context
from formatting import format_comparison_row, format_table
from pattern_inputs import PASSAGE_COUNT, PASSAGE_WORD_COUNT, REFERENCE_LENGTHS, get_input_directory
from timing import PEER_TIMEOUT_SECONDS, Command, measure_peak_memory, time_fastest_run

NGRAM_PEER_SCRIPT = Path(__file__).resolve().with_name("ngram_peer.py")
PASSAGE_OPTIONS = ["--ngram=13", "--field=text"]


@dataclass(frozen=True)
class Job:
    label: str
    kind: str
    arguments: list[str]  # Riddle's
    peer_name: str
    peer_command: Command
    allow_timeout: bool = False  # Only where another job compares the results on less data.


def generate_jobs(context: Context) -> Iterator[Job]:
    # With its default limits, ripgrep rejects this many expressions or cannot use its DFA.
    ripgrep = ["rg", "-j1", "--no-unicode", "--regex-size-limit=2G", "--dfa-size-limit=2G"]
    yield Job(
        "50,000 globs, 60 command lines",
        "glob",
        ["-fglobs.txt", "sample.log"],
        "ripgrep",
        [*ripgrep, "-fregexes.txt", "sample.log"],
    )
    # ripgrep would need hours for these lines.
    yield Job(
        "50,000 globs, 1M command lines",
        "glob",
        ["-c", "-fglobs.txt", "commands.log"],
        "Hyperscan",
        [context.build / "bench_scan", "regexes", "regexes.txt", "commands.log"],
        allow_timeout=True,
    )
    bbduk = ["bbduk.sh", "-Xmx2g", "threads=1", "k=31", "mm=f", "in=reads.fastq", "outm=stdout.fq"]
    for size, length in REFERENCE_LENGTHS.items():
        yield Job(
            f"31-mers of {size}, 250 MB of FASTQ",
            "dna",
            ["--kmer=31", f"-f{length}.fasta", "reads.fastq"],
            "BBDuk",
            [*bbduk, f"ref={length}.fasta"],
        )
    for size, name in [("the first 25 MB", "prefix.jsonl"), ("250 MB", "corpus.jsonl")]:
        yield Job(
            f"13-grams of 20,000 passages, {size} of JSON Lines",
            "passage",
            [*PASSAGE_OPTIONS, "-fpassages.txt", name],
            "Python",
            [sys.executable, NGRAM_PEER_SCRIPT, "passages.txt", name],
            allow_timeout=name == "corpus.jsonl",
        )


def compare_with_peer(
    context: Context, job: Job, timeout_seconds: float = PEER_TIMEOUT_SECONDS
) -> list[str]:
    directory = get_input_directory(context.cache, job.kind)
    command = context.make_grep_command(f"--kind={job.kind}", *job.arguments)
    riddle = time_fastest_run(command, cwd=directory, time_budget_seconds=1)
    peer = time_fastest_run(job.peer_command, timeout_seconds, cwd=directory, max_runs=1)
    if not riddle.output:
        raise SystemExit(f"{job.label}: Riddle failed or found no match")
    if peer.output is None and not job.allow_timeout:
        raise SystemExit(f"{job.label}: {job.peer_name} failed or took over {timeout_seconds} s")
    if peer.output not in (None, riddle.output):
        raise SystemExit(f"{job.label}: Riddle's output differs from {job.peer_name}'s")
    return format_comparison_row(job.label, riddle, job.peer_name, peer)


def describe_passage_memory(context: Context) -> str:
    directory = get_input_directory(context.cache, "passage")
    paths = [directory / "passages.txt", directory / "corpus.jsonl"]
    command = context.make_grep_command("--kind=passage", *PASSAGE_OPTIONS, "-f", *paths)
    word_count = PASSAGE_COUNT * PASSAGE_WORD_COUNT
    return (
        f"\nWith {word_count:,} listed words, the passage search's peak memory is"
        f" {measure_peak_memory(command) // 1_000_000} MB.\n"
    )


def make_patterns_table(context: Context) -> str:
    rows = [compare_with_peer(context, job) for job in generate_jobs(context)]
    table = format_table(["job", "Riddle, ms", "peer, ms", "speed-up"], rows)
    return table + describe_passage_memory(context)


TABLES = {"patterns": make_patterns_table}
