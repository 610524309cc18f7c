"""Times one job of bench/python_package.py, in an interpreter that has the peers.

Usage: python_jobs.py JOB KEYWORD_COUNT DIRECTORY LIBRARY...
Prints, for each library, its seconds and a count by which to check that the results agree.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

TIME_BUDGET_SECONDS = 1
REPLACEMENT = "[x]"

# A function to time, and one that reduces its result to a count.
Job = tuple[Callable[[], Any], Callable[[Any], int]]


def count_in_series(job: str, result: Any) -> int:
    import polars

    series = polars.Series(result)
    if job == "extract_all":
        return int((series.list.len() > 0).sum())
    return int(
        series.str.contains(REPLACEMENT, literal=True).sum()
        if job == "replace_all"
        else series.sum()
    )


def create_riddle_job(job: str, keywords: list[str], rows: list[str]) -> Job:
    import polars
    import riddle

    if job == "find_all":

        def find_all() -> int:
            names = riddle.List(keywords, threads=1)
            return sum(1 for row in rows if names.find_all(row))

        return find_all, int
    keyword_series, series = polars.Series(keywords), polars.Series(rows)
    arguments = [series, REPLACEMENT] if job == "replace_all" else [series]
    # The conversion to a Series is timed, since that is what the peer returns.
    return (
        lambda: polars.Series(getattr(riddle.List(keyword_series, threads=1), job)(*arguments)),
        lambda result: count_in_series(job, result),
    )


def create_polars_job(job: str, keywords: list[str], rows: list[str]) -> Job:
    import polars

    keyword_series, series = polars.Series(keywords).implode(), polars.Series(rows)
    functions = {
        "isin": lambda: series.is_in(keyword_series),
        "contains_any": lambda: series.str.contains_any(keyword_series),
        "extract_all": lambda: series.str.extract_many(keyword_series),
        "replace_all": lambda: series.str.replace_many(keyword_series, [REPLACEMENT]),
    }
    return functions[job], lambda result: count_in_series(job, result)


def create_pyarrow_job(job: str, keywords: list[str], rows: list[str]) -> Job:
    import pyarrow
    import pyarrow.compute

    keyword_array, array = pyarrow.array(keywords), pyarrow.array(rows)
    return (
        lambda: pyarrow.compute.is_in(array, keyword_array),
        lambda result: count_in_series(job, result),
    )


def create_pyahocorasick_job(job: str, keywords: list[str], rows: list[str]) -> Job:
    import ahocorasick

    def replace_matches(automaton: Any, row: str) -> str:
        parts, start = [], 0
        for last, keyword in automaton.iter_long(row):
            parts += [row[start : last + 1 - len(keyword)], REPLACEMENT]
            start = last + 1
        return "".join(parts) + row[start:] if parts else row

    def run() -> Any:
        automaton = ahocorasick.Automaton()
        for keyword in keywords:
            automaton.add_word(keyword, keyword)
        automaton.make_automaton()
        if job == "contains_any":
            return [next(automaton.iter(row), None) is not None for row in rows]
        if job == "extract_all":
            return [[keyword for _, keyword in automaton.iter(row)] for row in rows]
        if job == "replace_all":
            return [replace_matches(automaton, row) for row in rows]
        return sum(1 for row in rows if list(automaton.iter(row)))

    if job == "replace_all":  # iter_long misses some matches, so there is no count to compare.
        return run, lambda _: -1
    return run, lambda result: int(result) if job == "find_all" else sum(map(bool, result))


def main() -> None:
    job, keyword_count, directory, *libraries = sys.argv[1:]
    names = ("keys", "queries") if job == "isin" else ("keywords", "rows")
    keywords, rows = (Path(directory, name).read_text().splitlines() for name in names)
    for library in libraries:
        create_job = globals()[f"create_{library.lower()}_job"]
        run, count_results = create_job(job, keywords[: int(keyword_count)], rows)
        timings: list[float] = []
        while sum(timings) < TIME_BUDGET_SECONDS and len(timings) < 7:
            result = None  # Freeing the previous result is not part of the job.
            start = time.perf_counter()
            result = run()
            timings.append(time.perf_counter() - start)
        print(library, min(timings), count_results(result), flush=True)


if __name__ == "__main__":
    main()
