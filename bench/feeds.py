"""Loading feeds that state their types, beside jq extracting the same values."""

import json
import random
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from context import Context, check_agreement
from formatting import format_comparison_row, format_table
from timing import Command, measure_peak_memory, time_fastest_run

ENTRY_COUNT = 1_000_000
TIMESTAMP = "2027-01-01T00:00:00.000Z"


def generate_indicators(rng: random.Random) -> Iterator[tuple[str, str, str]]:
    """Yields a STIX object path, a MISP type and a value, all distinct."""
    for index in range(ENTRY_COUNT):
        if index % 4 == 0:
            yield "file:hashes.'SHA-256'", "sha256", rng.randbytes(32).hex()
        elif index % 4 == 1:
            address = ".".join(map(str, (index * 2_654_435_761 % 2**32).to_bytes(4, "big")))
            yield "ipv4-addr:value", "ip-dst", address
        else:
            yield "domain-name:value", "domain", f"{rng.randbytes(4).hex()}-{index}.example"


def make_stix_bundle(rng: random.Random) -> object:
    objects = [
        {
            "type": "indicator",
            "spec_version": "2.1",
            "id": f"indicator--{uuid.UUID(bytes=rng.randbytes(16))}",
            "created": TIMESTAMP,
            "modified": TIMESTAMP,
            "name": f"Campaign {rng.randrange(500)}",
            "indicator_types": ["malicious-activity"],
            "pattern": f"[{path} = '{value}']",
            "pattern_type": "stix",
            "valid_from": TIMESTAMP,
        }
        for path, _, value in generate_indicators(rng)
    ]
    return {"type": "bundle", "id": f"bundle--{uuid.UUID(int=1)}", "objects": objects}


def make_misp_event(rng: random.Random) -> object:
    attributes = [
        {
            "uuid": str(uuid.UUID(bytes=rng.randbytes(16))),
            "type": attribute_type,
            "category": "Network activity",
            "to_ids": True,
            "comment": "",
            "value": value,
        }
        for _, attribute_type, value in generate_indicators(rng)
    ]
    return {"Event": {"info": "Campaign", "Attribute": attributes}}


def get_feed(context: Context, make_document: Callable[[random.Random], object]) -> Path:
    path = context.cache / f"{make_document.__name__.removeprefix('make_')}.json"
    if not path.exists():
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps(make_document(random.Random(1))))
        partial.rename(path)
    return path


def make_feed_table(context: Context) -> str:
    rows = []
    for label, make_document, jq_filter in [
        ("STIX bundle", make_stix_bundle, ".objects[].pattern"),
        ("MISP event", make_misp_event, ".Event.Attribute[] | select(.to_ids).value"),
    ]:
        feed = get_feed(context, make_document)
        # Every entry is missing from empty data, so both commands print one line for each.
        command: Command = context.make_grep_command("--missing", "-f", feed, "/dev/null")
        riddle = time_fastest_run(command)
        peer = time_fastest_run(["jq", "-r", jq_filter, feed], max_runs=2)
        counts = [timing.output and b"%d" % timing.output.count(b"\n") for timing in (riddle, peer)]
        check_agreement(label, counts[0], counts[1])
        memory = f"{measure_peak_memory(command) / feed.stat().st_size:.1f}x"
        rows.append([*format_comparison_row(label, riddle, "jq", peer), memory])
    header = ["1M indicators", "Riddle, ms", "peer, ms", "speed-up", "memory / file size"]
    return format_table(header, rows)


TABLES = {"feeds": make_feed_table}
