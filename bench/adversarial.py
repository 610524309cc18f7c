"""Times worst-case lists and texts against GNU grep, at two text sizes to show linearity."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from context import Context, check_agreement
from formatting import format_milliseconds, format_ratio, format_table
from timing import time_fastest_run

SIZE = 32_000_000


@dataclass(frozen=True)
class Shape:
    name: str
    entries: list[bytes]
    unit: bytes  # repeated to make the text
    option: str = "-c"
    size: int = SIZE


def join_lines(values: list[bytes]) -> bytes:
    return b"\n".join(values) + b"\n"


def generate_shapes(context: Context) -> Iterator[Shape]:
    rng = random.Random(1)
    domains = context.get_workload("domains", 1_000_000)
    domain_entries, log = domains.entries.read_bytes().split(), domains.data.read_bytes()[:SIZE]
    yield Shape("a 1-byte entry among a million", [*domain_entries, b"~"], log)
    yield Shape("a 2-byte entry among a million", [*domain_entries, b"qz"], log)

    runs = [b"a" * size for size in range(1, 1001)]
    long_run = b"a" * 99_999 + b"\n"
    yield Shape("`a…ab` of every length, in runs of `a`", [a + b"b" for a in runs], long_run)
    yield Shape("`ba…a` of every length", [b"b" + a for a in runs], long_run)
    yield Shape("`a…aba…a` of every length", [a + b"b" + a for a in runs], long_run)
    yield Shape("nested entries under `-w`", runs, b"a" * 1001 + b" \n", "-cw")

    def make_framed_entry() -> bytes:
        return b"x" * 100 + rng.randbytes(rng.randint(4, 8)).hex().encode() + b"y" * 100

    yield Shape(
        "a million that share 100 bytes at each end",
        [make_framed_entry() for _ in range(1_000_000)],
        join_lines([make_framed_entry() for _ in range(100_000)]),
    )

    large = [rng.randbytes(50_000).hex().encode() for _ in range(100)]
    near_misses = [entry[:1000] + b"!" + entry[1001:] for entry in large]
    yield Shape("100 KB entries, and near misses", large, join_lines(near_misses + large[:10]))
    yield Shape("a 100 KB `a…aba…a`", [b"a" * 50_000 + b"b" + b"a" * 50_000], b"a" * 10**6 + b"\n")

    period = rng.randbytes(64).hex().encode()
    rotations = [(period[rotation:] + period[:rotation]) * 256 for rotation in range(len(period))]
    rotated_entries = [start + rotation for rotation in rotations for start in (b"X", b"Y")]
    yield Shape("every rotation of a repeat, 32 KB each", rotated_entries, period * 8000 + b"\n")

    letters = bytes.maketrans(b"0123456789", b"ABCDEFGHIJ")
    sequence = [(b"%d" % number).translate(letters) for number in range(1, 6_400_001)]
    yield Shape("`seq 6400000` in letters, in itself", sequence, join_lines(sequence))
    yield Shape(
        "every line matches", domain_entries[:100_000], join_lines(domain_entries[:100_000])
    )
    yield Shape("one 1 GB line", [b"needle", b"thread"], b"hay stack ", size=250_000_000)


def make_adversarial_table(context: Context) -> str:
    entries, data = context.cache / "adversarial.list", context.cache / "adversarial.data"
    rows = []
    for shape in generate_shapes(context):
        entries.write_bytes(join_lines(shape.entries))
        search = [shape.option, "-f", str(entries), str(data)]
        text = shape.unit * max(1, shape.size // len(shape.unit))
        data.write_bytes(text)
        quarter = time_fastest_run(context.make_grep_command(*search))
        with data.open("ab") as output:
            output.writelines([text] * 3)
        riddle = time_fastest_run(context.make_grep_command(*search))
        row = [
            shape.name,
            format_milliseconds(quarter.seconds),
            format_milliseconds(riddle.seconds),
        ]
        if not context.skip_peers:
            peer = time_fastest_run(
                ["grep", "-F", *search], timeout_seconds=min(60, 5 + 10 * riddle.seconds)
            )
            check_agreement(shape.name, riddle.output, peer.output)
            bound = "over " if peer.output is None else ""
            row += [
                bound + format_milliseconds(peer.seconds),
                bound + format_ratio(peer.seconds / riddle.seconds),
            ]
        print(*row, sep="  ", flush=True)
        rows.append(row)
    data.unlink()
    header = ["shape", "a quarter of the text, ms", "all, ms", "GNU grep, ms", "speed-up"]
    return format_table(header[: len(rows[0])], rows)


TABLES = {"adversarial": make_adversarial_table}
