"""Runs the benchmarks and prints their tables. `./dev bench` installs the peers and calls this."""

import argparse
import importlib
import re
import subprocess
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import baseline
import pages
import targets
import workloads
from context import Context

ENTRY_COUNTS = [1, 10, 1_000, 100_000, 1_000_000]
BASELINE_ENTRY_COUNTS = [10, 1_000, 1_000_000]


def collect_declarations(variable: str) -> dict[str, Any]:
    """Merges the dictionaries named `variable` in the other modules of this directory."""
    declarations: dict[str, Any] = {}
    for path in sorted(Path(__file__).parent.glob("*.py")):
        if not path.samefile(__file__):
            declared = getattr(importlib.import_module(path.stem), variable, {})
            if duplicates := declarations.keys() & declared.keys():
                raise SystemExit(f"{path}: another module also has {variable}[{min(duplicates)!r}]")
            declarations |= declared
    return declarations


# Both map a section's name to a function: one returns the section's Markdown, and the other the
# commands that --baseline times.
TABLES: dict[str, Callable[[Context], str]] = collect_declarations("TABLES")
COMMAND_ROWS: dict[str, Callable[[Context], Iterable[baseline.CommandRow]]] = collect_declarations(
    "COMMAND_ROWS"
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(TABLES)}; all by default")
    workload_names = [*workloads.NAMES, "real"]
    add("--workload", action="append", choices=workload_names, help="run only this workload")
    add("--entries", action="append", type=int, help="use only lists of this many entries")
    add("--alone", action="store_true", help="skip the peers in `peers` and `adversarial`")
    add("--real", nargs="+", type=Path, default=[], metavar="FILE", help="your list, then logs")
    add("--write", action="store_true", help="put the tables and the chart in docs/")
    add("--baseline", type=Path, metavar="RIDDLE", help="compare with this program, not the peers")
    add("--rows", default="", metavar="REGEX", help="with --baseline, time only the matching rows")
    add("--build", type=Path, default=Path("build/bench"), help="directory of the programs")
    add("--cache", type=Path, default=Path("build/workloads"), help="directory of generated inputs")
    args = parser.parse_args()
    sections = list(COMMAND_ROWS) if args.baseline else list(TABLES)
    if unknown := set(args.sections) - set(sections):
        parser.error(f"no section {unknown.pop()!r}; the sections are {', '.join(sections)}")
    if len(args.real) == 1 or ("real" in (args.workload or []) and not args.real):
        parser.error("the real workload requires --real LIST LOG...")
    if args.write and (args.workload or args.entries or args.alone or args.baseline):
        parser.error("--write cannot be combined with --workload, --entries, --alone or --baseline")
    if args.rows and not args.baseline:
        parser.error("--rows requires --baseline")
    if args.baseline and not args.baseline.is_file():
        parser.error(f"--baseline {args.baseline}: expected the path of a riddle program")
    args.sections = args.sections or sections
    return args


def run_section(section: str, context: Context) -> bool:
    """Prints the section, or its error, so that one failure does not end a long run."""
    start = time.monotonic()
    try:
        text = TABLES[section](context)
    except (SystemExit, subprocess.CalledProcessError) as error:
        print(f"\n## {section} FAILED: {error}", flush=True)
        return False
    print(f"\n## {section}, in {time.monotonic() - start:.0f} s\n\n{text}", flush=True)
    if context.update_docs:
        pages.write_section(section, text)
    return True


def main() -> None:
    args = parse_arguments()
    args.cache.mkdir(parents=True, exist_ok=True)
    context = Context(
        build=args.build.resolve(),
        cache=args.cache.resolve(),
        workload_names=args.workload or [*workloads.NAMES, *(["real"] if args.real else [])],
        entry_counts=args.entries or (BASELINE_ENTRY_COUNTS if args.baseline else ENTRY_COUNTS),
        real_paths=args.real,
        skip_peers=args.alone,
        update_docs=args.write,
    )
    if args.baseline:
        rows = (row for section in args.sections for row in COMMAND_ROWS[section](context))
        selected = (row for row in rows if re.search(args.rows, row.label))
        if count := baseline.compare_builds(selected, args.baseline.resolve(), context.riddle):
            raise SystemExit(
                f"{count} rows failed or are over {baseline.MAX_SLOWDOWN - 1:.0%} slower"
            )
        return
    failed_sections = [section for section in args.sections if not run_section(section, context)]
    if args.write:
        pages.write_section("targets", targets.make_target_table(pages.read_section))
    if failed_sections:
        raise SystemExit(f"these sections failed: {', '.join(failed_sections)}")


if __name__ == "__main__":
    main()
