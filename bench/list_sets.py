"""Exceptions and combined lists, beside the same search without them."""

from collections.abc import Iterator

from context import Context
from formatting import format_comparison_row, format_table
from shapes import DICTIONARY, read_capitalized_words
from timing import Timing, time_fastest_run

COMBINED_WORKLOADS = ["sha256", "domains", "ips", "urls", "ids", "dna"]


def compare_exceptions(context: Context) -> list[str]:
    """Finds capitalized words in prose, unless they are part of another word of the dictionary."""
    names = set(read_capitalized_words()[::3])
    entries, exceptions = context.cache / "names.list", context.cache / "exceptions.list"
    entries.write_text("\n".join(sorted(names)) + "\n")
    other_words = [word for word in DICTIONARY.read_text().split() if word not in names]
    exceptions.write_text("\n".join(other_words) + "\n")
    search = context.make_grep_command("-c", "-f", entries, context.get_workload("words", 1).data)
    return format_comparison_row(
        "a dictionary as `--except`",
        time_fastest_run([*search, "--except", exceptions]),
        "without it",
        time_fastest_run(search),
    )


def compare_additions(context: Context) -> Iterator[list[str]]:
    compiled = context.compile_list(context.get_digest_list(10**7))
    small = context.get_workload("domains", 1_000)
    for output in ["-c", "--json"]:
        search = context.make_grep_command(output, "-f", compiled, small.data)
        alone = time_fastest_run(search)
        for label, addition in [("`-e`", "-ebad.example"), ("1,000 entries", f"-f{small.entries}")]:
            yield format_comparison_row(
                f"a compiled list of 10M plus {label}, `{output}`",
                time_fastest_run([*search, addition]),
                "the list alone",
                alone,
            )


def compare_combined_lists(context: Context) -> list[str]:
    options = [f"-f{context.get_workload(name, 10**6).entries}" for name in COMBINED_WORKLOADS]
    search = context.make_grep_command("-c", context.get_workload("domains", 10**6).data)
    seconds = sum(time_fastest_run([*search, option]).seconds for option in options)
    together = time_fastest_run([*search, *options])
    return format_comparison_row("six lists of 1M", together, "six runs", Timing(seconds, b""))


def make_list_set_table(context: Context) -> str:
    rows = [
        compare_exceptions(context),
        *compare_additions(context),
        compare_combined_lists(context),
    ]
    return format_table(["job", "Riddle, ms", "peer, ms", "speed-up"], rows)


TABLES = {"list-sets": make_list_set_table}
