"""Filtering FASTQ by 100,000 read IDs, beside seqkit and seqtk, and beside only inflating it."""

import random
import subprocess
from pathlib import Path

from context import Context
from formatting import format_comparison_row, format_table
from timing import Command, Timing, time_fastest_run, time_peers

READ_COUNT, READ_LENGTH, ID_COUNT = 720_000, 150, 100_000
TO_BASES = bytes(b"ACGT"[byte % 4] for byte in range(256))
TO_QUALITIES = bytes(b"FFFFFFFFFFFFF:,#"[byte % 16] for byte in range(256))


def get_input_directory(cache: Path) -> Path:
    """Returns a directory with ids.txt, and r1.fastq and r2.fastq both plain and compressed."""
    directory = cache / "reads"
    if (directory / "ids.txt").exists():  # It is written last.
        return directory
    directory.mkdir(parents=True, exist_ok=True)
    rng = random.Random(1)
    ids = [
        b"A00123:45:HVK7MDSXX:1:%d:%d:%d"
        % (1101 + i // 9000, rng.randrange(1000, 32000), 1000 + i % 9000)
        for i in range(READ_COUNT)
    ]
    for mate in [1, 2]:
        path = directory / f"r{mate}.fastq"
        with path.open("wb") as output:
            for read_id in ids:
                bases = rng.randbytes(READ_LENGTH).translate(TO_BASES)
                qualities = rng.randbytes(READ_LENGTH).translate(TO_QUALITIES)
                output.write(
                    b"@%s %d:N:0:ACGTACGT\n%s\n+\n%s\n" % (read_id, mate, bases, qualities)
                )
        subprocess.run(["gzip", "-1kf", path], check=True)
    (directory / "ids.txt").write_bytes(b"\n".join(rng.sample(ids, ID_COUNT)) + b"\n")
    return directory


def make_reads_table(context: Context) -> str:
    directory = get_input_directory(context.cache)

    def measure(command: Command) -> Timing:
        return time_fastest_run(command, cwd=directory, time_budget_seconds=1)

    def filter_reads(*arguments: str, threads: int = 1) -> Timing:
        return measure(
            context.make_grep_command("--field=id", "-fids.txt", *arguments, threads=threads)
        )

    def inflate(*names: str) -> Timing:
        # `riddle grep` for an absent string does little but inflate, with the same library.
        return measure(
            context.make_grep_command("-c", "-e", "~~~~~~~~", *names, threads=len(names))
        )

    riddle = filter_reads("r1.fastq")
    commands = {
        "seqkit": ["seqkit", "grep", "-j1", "-f", "ids.txt", "r1.fastq"],
        "seqtk": ["seqtk", "subseq", "r1.fastq", "ids.txt"],
    }
    peers = time_peers(commands, cwd=directory)
    name = next(iter(peers))
    if riddle.output is None or peers[name].output not in (None, riddle.output):
        raise SystemExit(f"reads: Riddle failed, or its result differs from {name}'s")
    mates = ["r1.fastq.gz", "r2.fastq.gz"]
    rows = [
        format_comparison_row("plain, 258 MB", riddle, name, peers[name]),
        format_comparison_row("gzip", filter_reads(mates[0]), "inflating", inflate(mates[0])),
        format_comparison_row(
            "paired gzip, two threads",
            filter_reads("--paired", *mates, threads=2),
            "inflating",
            inflate(*mates),
        ),
    ]
    return format_table(["FASTQ, 100,000 IDs", "Riddle, ms", "fastest peer, ms", "speed-up"], rows)


TABLES = {"reads": make_reads_table}
