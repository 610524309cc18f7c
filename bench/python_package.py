"""The Python package beside Polars, pyarrow and pyahocorasick, on one thread, building included."""

import os
import random
import subprocess
from pathlib import Path

from context import Context
from formatting import format_milliseconds, format_ratio, format_table
from workloads import ValueGenerator, read_prose

PEER_PYTHON = Path(__file__).resolve().parent.parent / "build/tools/polars/bin/python"
JOB_SCRIPT = Path(__file__).with_name("python_jobs.py")
ROW_COUNT = 1_000_000
SCAN_TARGETS = {1_000: 4, 100_000: 6, 1_000_000: 20}
JOBS = [  # with the keyword count, the peers and the target speed-up
    *(
        (job, keyword_count, ["Polars", "pyahocorasick"], target)
        for job in ["contains_any", "extract_all", "replace_all"]
        for keyword_count, target in SCAN_TARGETS.items()
    ),
    ("isin", 1_000_000, ["pyarrow", "Polars"], 3),
    ("find_all", 1_000, ["pyahocorasick"], 2),
    ("find_all", 100_000, ["pyahocorasick"], 2),
]


def get_input_directory(cache: Path) -> Path:
    """The rows are prose. The keywords are long words, and then pairs of words, in random order.

    The keys are domain names, and so are the queries, of which a tenth are listed.
    """
    directory = cache / "python"
    if (directory / "rows").exists():
        return directory
    directory.mkdir(parents=True, exist_ok=True)
    generator, rng = ValueGenerator(seed=21), random.Random(21)
    keywords = dict.fromkeys(word for word in generator.words if len(word) >= 7)
    while len(keywords) < ROW_COUNT:
        keywords[f"{generator.make_word()} {generator.make_word()}"] = None
    keys = [generator.make_domain() for _ in range(ROW_COUNT)]
    words = [word for word in read_prose().split() if word.isalpha()]
    starts = (rng.randrange(len(words) - 30) for _ in range(ROW_COUNT))
    files = {
        "keywords": rng.sample(list(keywords), ROW_COUNT),
        "keys": keys,
        "queries": [key if rng.random() < 0.1 else generator.make_domain() for key in keys[::-1]],
        "rows": [" ".join(words[start : start + rng.randint(4, 26)]) for start in starts],
    }
    for name, lines in files.items():
        (directory / name).write_text("\n".join(lines) + "\n")
    return directory


def time_libraries(
    context: Context, job: str, keyword_count: int, libraries: list[str]
) -> dict[str, float]:
    directory = get_input_directory(context.cache)
    output = subprocess.check_output(
        [PEER_PYTHON, JOB_SCRIPT, job, str(keyword_count), directory, *libraries],
        env=os.environ | {"POLARS_MAX_THREADS": "1", "PYTHONPATH": str(context.build / "python")},
        text=True,
    )
    results = [line.split() for line in output.splitlines()]
    if len({count for _, _, count in results} - {"-1"}) != 1:
        raise SystemExit(f"{job}: the libraries' counts differ:\n{output}")
    return {library: float(seconds) for library, seconds, _ in results}


def create_table(context: Context) -> str:
    rows = []
    for job, keyword_count, peers, target in JOBS:
        seconds = time_libraries(context, job, keyword_count, ["Riddle", *peers])
        peer = min(peers, key=seconds.__getitem__)
        rows.append(
            [
                f"`{job}`",
                f"{keyword_count:,}",
                format_milliseconds(seconds["Riddle"]),
                f"{format_milliseconds(seconds[peer])} {peer}",
                f"**{format_ratio(seconds[peer] / seconds['Riddle'])}**",
                f"{target}x",
            ]
        )
    header = ["1M strings", "entries", "Riddle, ms", "fastest peer, ms", "speed-up", "target"]
    return format_table(header, rows)


TABLES = {"python": create_table}
