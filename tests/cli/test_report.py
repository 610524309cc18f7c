"""riddle report. test_page_report.py has its page."""

import calendar
import csv
import gzip
import io
import json
import os
import random
import zipfile
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from harness import assert_error, riddle, write

MODIFIED = calendar.timegm((2027, 1, 8, 12, 0, 0))


def report(*arguments):
    result = riddle("report", "--json", *arguments)
    return result.status, json.loads(result.out)


def write_log(name, content):
    os.utime(write(name, content), (MODIFIED, MODIFIED))
    return name


def test_bundle():
    write("a.txt", b"bad.test # APT-X\nc2.bad.test\nunused.test\n")
    write("b.txt", b"bad.test\n")
    write("allowed.txt", b"ok.bad.test\n")
    write("logs/dns.log", b"2026-11-03T09:14:05Z c2.bad.test\n2026-11-01T00:00:00Z ok.bad.test\n")
    write("logs/cut.gz", gzip.compress(b"nothing\n" * 1000)[:-6])
    with zipfile.ZipFile("logs/old.zip", "w") as archive:
        archive.writestr("dns.log.gz", gzip.compress(b"2026-10-01 08:00:00 bad.test bad.test\n"))
    status, result = report("--kind=domain", "-fa.txt", "-fb.txt", "--except=allowed.txt", "logs")
    wide, narrow = result["entries"]
    assert status == 2
    assert (wide["entry"], wide["count"], narrow["entry"]) == ("bad.test", 3, "c2.bad.test")
    assert [(item["name"], item.get("label")) for item in wide["sources"]] == [
        ("a.txt", "APT-X"),
        ("b.txt", None),
    ]
    assert (wide["first_seen"], wide["last_seen"]) == (
        "2026-10-01T08:00:00Z",
        "2026-11-03T09:14:05Z",
    )
    files = {item["path"]: item["count"] for item in wide["files"]}
    assert files == {"logs/dns.log": 1, "logs/old.zip{dns.log.gz}": 2}
    assert [(item["entry"], item["count"]) for item in result["suppressed"]] == [("bad.test", 1)]
    assert [item["path"] for item in result["unread"]] == ["logs/cut.gz"]
    assert [item["name"] for item in result["assumptions"]] == ["zone"]
    totals = result["totals"]
    assert (totals["files"], totals["matches"], totals["unread"]) == (2, 4, 1)


TIMESTAMPS = {
    "2026-11-03T09:14:05.123456+01:00": "2026-11-03T08:14:05Z",
    "2026-11-03 09:14:05,123 INFO": "2026-11-03T09:14:05Z",
    "2026/11/03 09:14:05 [error]": "2026-11-03T09:14:05Z",
    "2026-11-03 09:14:05 EST": "2026-11-03T14:14:05Z",
    "date=2026-11-03 time=09:14:05": "2026-11-03T09:14:05Z",
    "20261103T091405Z": "2026-11-03T09:14:05Z",
    "<34>1 2026-11-03T09:14:05-0530 host": "2026-11-03T14:44:05Z",
    '192.0.2.1 - - [03/Nov/2026:09:14:05 -0700] "GET': "2026-11-03T16:14:05Z",
    "03-Nov-2026 09:14:05.120 client": "2026-11-03T09:14:05Z",
    "Tue, 3 Nov 2026 09:14:05 GMT": "2026-11-03T09:14:05Z",
    "[Tue Nov 03 09:14:05.123456 2020] [core:error]": "2020-11-03T09:14:05Z",
    "November 3, 2026 12:14:05 AM": "2026-11-03T00:14:05Z",
    "Nov  3 09:14:05 host sshd[1]:": "2026-11-03T09:14:05Z",
    "Jan  8 09:14:05 host": "2027-01-08T09:14:05Z",
    "Feb 29 09:14:05 host": "2024-02-29T09:14:05Z",
    "1793697245.123456\tC1": "2026-11-03T09:14:05Z",
    "1793697245": "2026-11-03T09:14:05Z",
    '{"id":1234567890,"ts":1793697245123}': "2026-11-03T09:14:05Z",
    "1234567890,2026-11-03T09:14:05Z": "2026-11-03T09:14:05Z",
    "type=X msg=audit(1793697245.120:7):": "2026-11-03T09:14:05Z",
    "11/23/2026 9:14:05 PM": "2026-11-23T21:14:05Z",
    "11/23/2026 9:14:05PM": "2026-11-23T21:14:05Z",
    "Nov 23, 2026, 9:14:05\u202fPM": "2026-11-23T21:14:05Z",
    "2026-11-23 12:14:05 a.m.": "2026-11-23T00:14:05Z",
    "2026-11-03 09:14:05 GMT+5:30": "2026-11-03T03:44:05Z",
    "2026-11-03t09:14:05z": "2026-11-03T09:14:05Z",
    "Feb 29 09:14:05 2001:db8::1 sshd": "2024-02-29T09:14:05Z",
    "23.11.2026 09:14:05": "2026-11-23T09:14:05Z",
    "03/04/2026 09:14:05 expires 2030-01-01T00:00:00Z": None,
    "2026-02-30T09:14:05Z": None,
    "2026-11-03T25:14:05Z": None,
    "bytes=1793697245": None,
}


def test_timestamp_notations():
    entries = [f"<entry{index}>" for index in range(len(TIMESTAMPS))]
    log = "".join(f"{text} {entry}\n" for text, entry in zip(TIMESTAMPS, entries, strict=True))
    _, result = report(
        "-f", write("list", "\n".join(entries).encode()), write_log("log", log.encode())
    )
    times = [item["first_seen"] for item in result["entries"]]
    assert dict(zip(TIMESTAMPS, times, strict=True)) == TIMESTAMPS
    assert [item["name"] for item in result["assumptions"]] == ["zone", "year", "ambiguous_date"]


def test_utc_offset_applies_only_without_a_zone():
    write("log", b"2026-11-03 09:00:00 a\n2026-11-03T09:00:00Z b\n")
    _, result = report("-ea", "-eb", "--utc-offset=+05:30", "log")
    assert [item["last_seen"][11:] for item in result["entries"]] == ["03:30:00Z", "09:00:00Z"]
    assert "UTC+05:30" in result["assumptions"][0]["text"]


def test_random_log_equals_python_on_any_number_of_threads():
    generator, start = random.Random(3), datetime(1971, 1, 1, tzinfo=UTC)
    events = [
        (f"<{generator.randrange(5000)}>", start + timedelta(seconds=generator.randrange(2**32)))
        for _ in range(60000)
    ]
    formats = ["%Y-%m-%dT%H:%M:%SZ", "[%d/%b/%Y:%H:%M:%S +0000]", "%a %b %d %H:%M:%S UTC %Y"]
    lines = [f"{time.strftime(generator.choice(formats))} {entry}\n" for entry, time in events]
    write("log", "".join(lines).encode())
    write("list", "".join(f"<{number}>\n" for number in range(5000)).encode())
    counts, last_times = Counter(entry for entry, _ in events), dict(sorted(events))
    _, result = report("-flist", "-j3", "log")
    assert {item["entry"]: (item["count"], item["last_seen"]) for item in result["entries"]} == {
        entry: (counts[entry], time.strftime(formats[0])) for entry, time in last_times.items()
    }
    assert report("-flist", "-j1", "log")[1] == result


def test_text_stays_text_in_csv_and_on_a_terminal():
    write("feed", b"bad.test # =HYPERLINK(1)\x1b[2J\n")
    write("logs/=a,b", b"bad.test\n")
    os.chdir("logs")
    arguments = ["report", "--kind=domain", "-f../feed", "=a,b", "missing"]
    found, unread = csv.DictReader(io.StringIO(riddle(*arguments, "--csv").out.decode()))
    assert (found["label"][:5], found["files"], found["count"]) == ("'=HYP", "'=a,b", "1")
    assert (unread["status"], unread["files"]) == ("unread", "missing")
    table = riddle(*arguments).out
    assert b"\x1b" not in table and b"\\x1b[2J" in table and b"Not searched" in table


def test_page_in_the_searched_directory_is_not_evidence():
    write("logs/a.log", b"needle\n")
    for _ in range(2):
        status, result = report("-eneedle", "--html=logs/report.html", "logs")
        assert (status, result["totals"]["matches"]) == (0, 1)
    assert report("-eabsent", "logs/a.log")[0] == 1


def test_page_never_overwrites_evidence():
    write("logs/a.log", b"needle\n")
    assert_error(riddle("report", "-eneedle", "--html=logs/a.log", "logs"), b"overwrite")
    assert Path("logs/a.log").read_bytes() == b"needle\n"


def test_fields():
    write("log", b'{"ts":1793697245.5,"q":"a\\u0062c"}\n{"ts":1.5,"other":"abc"}\n')
    (item,) = report("-eabc", "--field=q", "log")[1]["entries"]
    assert (item["count"], item["first_seen"]) == (1, "2026-11-03T09:14:05Z")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-ea", b"PATH"),
        ("log", b"-f LIST"),
        ("-ea --json --csv log", b"only one of"),
        ("-ea --utc-offset=CET log", b"+01:00"),
    ],
)
def test_usage_errors(arguments, cause):
    assert_error(riddle("report", *arguments.split()), cause)
