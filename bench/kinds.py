"""URL, e-mail and mixed lists, and `riddle extract`, beside their peers."""

import random
from collections.abc import Iterator
from pathlib import Path

from baseline import CommandRow
from context import DATA_SIZE, Context, Workload
from formatting import format_comparison_row, format_table
from timing import Command, Timing, time_fastest_run
from workloads import MATCH_RATE, ValueGenerator

HEADER = ["", "Riddle, ms", "peer, ms", "speed-up"]
MAIL_PROVIDERS = ["gmail.com", "outlook.com", "yahoo.com", "example.org"]
WORKLOADS = {"domain": "domains", "ip": "ips", "digest": "sha256", "url": "urls", "email": "emails"}
OCTET = r"(?:25[0-5]|2[0-4][0-9]|[01]?[0-9]?[0-9])"
DOMAIN = r"(?:[a-z0-9_-]+\.)+[a-z]{2,63}"
# These do less than Riddle: they neither normalize, nor check the suffix, nor drop repeats.
EXTRACT_PATTERNS = [
    r"""https?://[^\s"<>]+""",
    rf"[a-z0-9._+-]+@{DOMAIN}",
    rf"\b{DOMAIN}\b",
    rf"\b(?:{OCTET}\.){{3}}{OCTET}\b",
    r"\b(?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}\b|(?:[0-9a-f]{1,4}:)+(?::[0-9a-f]{1,4})+",
    r"\b(?:[0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{128})\b",
]


def make_email(generator: ValueGenerator) -> str:
    rng = generator.rng
    domain = rng.choice(MAIL_PROVIDERS) if rng.random() < 0.6 else generator.make_domain()
    suffix = rng.choice([f".{generator.make_word()}", str(rng.randrange(10_000))])
    return f"{generator.make_word()}{suffix}@{domain}"


def get_workload(context: Context, kind: str, count: int) -> Workload:
    """For e-mail addresses, writes a list and a Postfix log unless they exist."""
    if kind != "email":
        return context.get_workload(WORKLOADS[kind], count)
    directory = context.cache / str(count)
    workload = Workload("emails", directory / "emails.list", directory / "emails.data")
    if workload.entries.exists():
        return workload
    directory.mkdir(parents=True, exist_ok=True)
    generator = ValueGenerator(seed=1)
    rng, size = generator.rng, 0
    entries = [make_email(generator) for _ in range(count)]
    with workload.data.open("w") as output:
        while size < DATA_SIZE:
            email = rng.choice(entries) if rng.random() < MATCH_RATE else make_email(generator)
            size += output.write(
                f"{generator.make_timestamp()} mx postfix/smtp[{rng.randrange(99_999)}]: "
                f"{rng.randbytes(5).hex().upper()}: to=<{email}>, "
                f"relay=mx.example.net[{generator.make_ip()}]:25, dsn=2.0.0, status=sent\n"
            )
    workload.entries.write_text("\n".join(entries) + "\n")
    return workload


def write_mixed_workload(context: Context, count: int) -> tuple[dict[str, Path], Path]:
    """Returns a list of count / 5 entries for each kind, their union, and a log of all kinds."""
    directory = context.cache / str(count)
    lists = {kind: directory / f"mixed-{kind}.list" for kind in [*WORKLOADS, "mixed"]}
    data = directory / "mixed.data"
    if lists["mixed"].exists():
        return lists, data
    lines = []
    for kind in WORKLOADS:
        workload = get_workload(context, kind, count)
        entries = workload.entries.read_bytes().splitlines(True)
        lists[kind].write_bytes(b"".join(entries[: count // len(WORKLOADS)]))
        with workload.data.open("rb") as log:
            lines += log.readlines(DATA_SIZE // len(WORKLOADS))
    random.Random(1).shuffle(lines)
    data.write_bytes(b"".join(lines))
    lists["mixed"].write_bytes(b"".join(lists[kind].read_bytes() for kind in WORKLOADS))
    return lists, data


def time_search(context: Context, kind: str, entries: Path, data: Path) -> Timing:
    return time_fastest_run(context.make_grep_command(f"--kind={kind}", "-c", "-f", entries, data))


def time_against_text(context: Context) -> Iterator[list[str]]:
    for kind in ["url", "email"]:
        workload = get_workload(context, kind, 1_000_000)
        typed, text = (
            time_search(context, name, workload.entries, workload.data) for name in [kind, "text"]
        )
        yield format_comparison_row(f"`--kind {kind}`, 1,000,000 entries", typed, "as text", text)


def time_mixed_lists(context: Context) -> Iterator[list[str]]:
    """Each type alone has only its own fifth of the mixed list's entries."""
    for count in [1_000, 1_000_000]:
        lists, data = write_mixed_workload(context, count)
        timings = {kind: time_search(context, kind, path, data) for kind, path in lists.items()}
        slowest = max(WORKLOADS, key=lambda kind: timings[kind].seconds)
        yield format_comparison_row(
            f"`--kind mixed`, {count:,} entries of five kinds",
            timings["mixed"],
            f"its `{slowest}` entries alone",
            timings[slowest],
        )


def time_extraction(context: Context) -> Iterator[list[str]]:
    inputs = [("generated logs, with few repeats", write_mixed_workload(context, 1_000)[1])]
    if context.real_paths:
        inputs.append(("real logs", context.get_workload("real", 1_000).data))
    for label, data in inputs:
        ripgrep: Command = ["rg", "-oi", "--no-unicode", "|".join(EXTRACT_PATTERNS), data]
        peer = time_fastest_run(ripgrep)
        for threads in [1, 2]:
            result = time_fastest_run([context.riddle, "extract", f"-j{threads}", data])
            yield format_comparison_row(f"`extract -j{threads}`, {label}", result, "`rg -o`", peer)


def make_speed_table(context: Context) -> str:
    parts = [time_against_text, time_mixed_lists, time_extraction]
    return format_table(HEADER, [row for part in parts for row in part(context)])


def generate_command_rows(context: Context) -> Iterator[CommandRow]:
    """Typed searches of a log that has tokens of every type."""
    lists, data = write_mixed_workload(context, 1_000)
    for kind in ["domain", "ip", "digest", "mixed"]:
        search: Command = ["grep", "-j1", "-c", f"--kind={kind}", "-f", lists[kind], data]
        yield CommandRow(f"--kind={kind}, five logs interleaved", search)


TABLES = {"kinds": make_speed_table}
COMMAND_ROWS = {"kinds": generate_command_rows}
