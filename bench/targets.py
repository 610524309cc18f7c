"""The speed targets, and the table that sets each beside its measured ratios."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from formatting import format_ratio, format_table


@dataclass(frozen=True)
class Target:
    job: str
    peer: str
    speed_up: float  # the least that each selected row should reach
    section: str
    row_pattern: str  # selects rows of the section's tables
    column: str = "speed-up"


TARGETS = [
    Target("1M entries, mean", "the fastest grep", 200, "peers", "geometric", "1,000,000"),
    Target("100,000 entries, mean", "the same", 50, "peers", "geometric", "100,000"),
    Target("1,000 entries, mean", "the same", 5, "peers", "geometric", "1,000"),
    Target("402,053 words, in prose", "the same", 10, "peers", "^words", "1,000,000"),
    Target("personal names, in prose", "the same", 2, "shapes", "personal names"),
    Target("the scan alone, real logs", "Hyperscan", 2.2, "scan", "^real", "100,000"),
    Target("zip and .tgz files", "`ugrep -z`", 3, "archives", "1 GB in zip"),
    Target(
        "zip, gzip files or BGZF, two threads",
        "one thread",
        1.7,
        "archives",
        "^a zip|gzip files|BGZF",
    ),
    Target("UTF-16 text", "ripgrep", 1, "archives", "UTF-16"),
    Target("`--kind ip`", "grepcidr", 5, "lists", "--kind ip"),
    Target("1M URLs or e-mail addresses", "the list as text", 1, "kinds", "--kind (url|email)"),
    Target("five types in a list", "its slowest type", 0.77, "kinds", "--kind mixed"),
    Target("a dictionary as `--except`", "no exceptions", 0.2, "list-sets", "dictionary"),
    Target("a compiled list plus a small one", "the list alone", 0.83, "list-sets", "plus"),
    Target("50,000 globs", "ripgrep, Hyperscan", 30, "patterns", "globs"),
    Target("31-mers of 50 kbp", "BBDuk", 40, "patterns", "50 kbp"),
    Target("31-mers of 5 Mbp", "the same", 15, "patterns", "5 Mbp"),
    Target("13-grams", "a Python set", 30, "patterns", "13-grams.*250 MB"),
    Target("read IDs in FASTQ", "seqkit, seqtk", 4, "reads", "^plain"),
    Target("`join`, CSV", "Polars, DuckDB", 6, "records", "^CSV"),
    Target("`join`, JSON Lines", "the same", 5, "records", "^JSON Lines"),
    Target("`replace`", "pyahocorasick, Polars", 15, "records", "replace"),
    Target("`extract`", "`rg -o`", 10, "kinds", "extract -j1"),
    Target("`report`", "`grep --tally`", 0.83, "reports", "^`report"),
    Target("`diff`", "`sort` and `comm`", 5, "reports", "diff"),
    Target("`uniq`", "`sort -u`, mawk", 8, "uniq", "distinct"),
    Target("loading STIX", "jq", 2, "feeds", "STIX"),
    Target("`pcap`, QUIC and compressed HTTP", "tshark", 50, "traffic", "QUIC"),
    Target(
        "Python columns, 1,000 keywords",
        "Polars, pyahocorasick",
        4,
        "python",
        r"(any|t_all|e_all).* 1,000 ",
    ),
    Target("100,000 keywords", "the same", 6, "python", r"(any|t_all|e_all).* 100,000 "),
    Target("1M keywords", "the same", 20, "python", r"_a.* 1,000,000 "),
    Target("Python `isin`", "pyarrow, Polars", 3, "python", "isin"),
    Target("Python `find_all`", "pyahocorasick", 2, "python", "find_all"),
    Target("integer map, hits", "Boost, Abseil", 1, "map", "^integer", "hit"),
    Target("integer map, batched hits", "the same", 2, "map", "^integer", "batched hit"),
    Target("Bloom filter, batched", "Boost", 1.3, "filter", "add|query", "batched / boost"),
]


def select_ratios(target: Target, section_text: str) -> Iterator[float]:
    for table in section_text.split("\n\n"):
        header, *rows = (line.strip("| ") for line in table.strip().splitlines() or [""])
        for row in rows:
            # An empty first cell is stripped, so the cells are paired from the last one.
            cells = dict(zip(header.split(" | ")[::-1], row.split(" | ")[::-1], strict=False))
            ratio = re.search(r"([\d,.]+)x", cells.get(target.column, ""))
            if ratio and re.search(target.row_pattern, row):
                yield float(ratio[1].replace(",", ""))


def make_target_table(read_section: Callable[[str], str]) -> str:
    rows = []
    for target in TARGETS:
        ratios = sorted(select_ratios(target, read_section(target.section)))
        if not ratios:
            raise SystemExit(f"section {target.section} has no row like {target.row_pattern!r}")
        measured = " to ".join(dict.fromkeys(map(format_ratio, [ratios[0], ratios[-1]])))
        result = "" if ratios[0] >= target.speed_up else ", missed"
        rows.append([target.job, target.peer, f"**{measured}**", f"{target.speed_up:g}x{result}"])
    return format_table(["job", "compared with", "speed-up", "target"], rows)
