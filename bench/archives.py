"""Archives, compressed files, UTF-16 and sparse files."""

import os
import subprocess
from pathlib import Path

from context import Context
from formatting import format_comparison_row, format_table
from timing import Command, Timing, time_fastest_run

# Each of the 8 copies of the 128 MB workload is a directory of logs, from 64 kB to 32 MB.
BUILD_SCRIPT = """
set -e
mkdir -p logs bundle
head -c 64000000 "$DATA" | split -C 32000000 - logs/large-
tail -c +64000001 "$DATA" | head -c 48000000 | split -C 2000000 - logs/medium-
tail -c +112000001 "$DATA" | split -C 64000 - logs/small-
zip -qr logs.zip logs
tar -czf logs.tgz logs
for copy in 1 2 3 4; do
    ln -f logs.zip bundle/$copy.zip
    ln -f logs.tgz bundle/$copy.tgz
done
mkdir -p gzip
split -C 4000000 --filter 'gzip > $FILE.gz' "$DATA" gzip/
gzip < "$DATA" > data.gz
bgzip < "$DATA" > data.bgz
split -b 4000000 --filter zstd "$DATA" > data.zst
head -c 16000000 "$DATA" | bzip2 > data.bz2
iconv -c -f utf-8 -t utf-16 "$PROSE" > prose.utf16
truncate -s 3G sparse
head -c 1000000 "$DATA" >> sparse
rm -r logs
touch complete
"""


def get_input_directory(context: Context) -> Path:
    directory = context.cache / "archives"
    if not (directory / "complete").exists():
        directory.mkdir(parents=True, exist_ok=True)
        data, prose = (context.get_workload(name, 1000).data for name in ["domains", "words"])
        environment = os.environ | {"DATA": str(data.resolve()), "PROSE": str(prose.resolve())}
        subprocess.run(["sh", "-c", BUILD_SCRIPT], cwd=directory, env=environment, check=True)
    return directory


def time_decompression(directory: Path, cores: int) -> Timing:
    """Times igzip on as much data as the bundle holds. No unzip program is as fast."""
    script = f"seq 8 | xargs -I% -P{cores} sh -c 'igzip -t < logs.tgz'"
    return time_fastest_run(["sh", "-c", script], cwd=directory)


def make_archives_table(context: Context) -> str:
    directory, cores = get_input_directory(context), len(os.sched_getaffinity(0))
    entries = context.get_workload("domains", 1000).entries

    def time_search(path: Path, *options: str, threads: int) -> Timing:
        command = context.make_grep_command(*options, "-f", entries, path, threads=threads)
        return time_fastest_run(command)

    rows = []
    bundle = directory / "bundle"
    riddle = time_search(bundle, "-rc", threads=cores)
    label = "1 GB in zip and .tgz, on every core"
    ugrep: Command = ["ugrep", "-zrcF", "-f", entries, bundle]
    rows.append(format_comparison_row(label, riddle, "`ugrep -z`", time_fastest_run(ugrep)))
    decompression = time_decompression(directory, cores)
    rows.append(format_comparison_row("the same", riddle, "only decompressing", decompression))

    for label, name, option in [
        ("a zip of 280 members", "logs.zip", "-n"),
        ("a .tgz of the same", "logs.tgz", "-n"),
        ("32 gzip files", "gzip", "-rn"),
        ("one gzip stream", "data.gz", "-c"),
        ("one BGZF file", "data.bgz", "-c"),
        ("zstd in 32 frames", "data.zst", "-c"),
        ("one bzip2 stream", "data.bz2", "-c"),
    ]:
        two, one = (time_search(directory / name, option, threads=count) for count in [2, 1])
        rows.append(format_comparison_row(f"{label}, two threads", two, "one thread", one))

    for label, name, peer in [
        ("UTF-16 text", "prose.utf16", "rg"),
        ("a sparse file of 3 GB", "sparse", "grep"),
    ]:
        arguments: list[str | Path] = ["-cF", "Sherlock", directory / name]
        riddle = time_fastest_run(context.make_grep_command(*arguments))
        rows.append(
            format_comparison_row(label, riddle, f"`{peer}`", time_fastest_run([peer, *arguments]))
        )
    return format_table(["input", "Riddle, ms", "peer, ms", "speed-up"], rows)


TABLES = {"archives": make_archives_table}
