"""Typed entries in the notations that logs, tools and messages write them in."""

import json

import pytest
from harness import grep, riddle, search, write

SHA1 = "cd1b50e6a7b4f9e2d3c4b5a69788796a5b4c3d2e"
FINGERPRINT = ":".join(SHA1[i : i + 2] for i in range(0, 40, 2))
ENTRIES = f"bad.test\n192.0.2.9\n172.16.0.1\n2001:db8::5\n{SHA1}\n".encode()

# In each line, the expected match is between ⟦ and ⟧.
NOTATIONS = {
    "rsyslog": ["#011⟦bad.test⟧#011", "#011⟦192.0.2.9⟧", f"#012⟦{SHA1}⟧", "#011⟦2001:db8::5⟧"]
    + ["#⟦192.0.2.9⟧", "#123bad.test", f"#012⟦{FINGERPRINT}⟧"],
    "octal": [r"\011⟦bad.test⟧", r"\042⟦192.0.2.9⟧", r"\\⟦172.16.0.1⟧\share", r"\101bad.test"],
    "quoted-printable": ["href=3D⟦bad.test⟧", "ip=3D⟦192.0.2.9⟧", f"h=3D⟦{SHA1}⟧"]
    + ["=0D=0A⟦bad.test⟧", "q=20bad.test", "q=3dbad.test"],
    "Windows DNS": ["A ⟦(3)www(3)BAD(4)test(0)⟧", "[C00C]⟦(3)bad(4)test(0)⟧"]
    + ["⟦(12)abcdefghijkl(3)bad(4)test(0)⟧", "(6)notbad(4)test(0)", "(3)bad(4)test(2)io(0)"]
    + ["(4)bad(4)test(0)"],
    "IPv6 port": ["[client ⟦2001:db8::5⟧:58340]", "⟦2001:db8::5⟧:58340 [", "2001:db8::5:80"]
    + ["[client ⟦2001:db8::5⟧:8340]"],
    "netstat": ["⟦192.0.2.9⟧.443 ESTABLISHED", "udp4  0  0  ⟦192.0.2.9⟧.123  *.*"]
    + ["⟦192.0.2.9⟧.ssh   TIME_WAIT", "tcp4 0 0 a.52000 ⟦bad.test⟧.443 CLOSED"],
    "tcpdump": ["a > ⟦bad.test⟧.443:", "a > ⟦192.0.2.9⟧.https: Flags", "IP ⟦bad.test⟧.https > a"]
    + ["a > ⟦2001:db8::5⟧.domain: 1", "IP6 ⟦2001:db8::5⟧.https > a", "a > bad.test.example:"],
    "version or OID": ["version 192.0.2.9.5 installed", "1.192.0.2.9.5 = x", "bad.test.1"],
    "fingerprint": [f'"fingerprint":"⟦{FINGERPRINT}⟧"', f"SHA1:⟦{FINGERPRINT.upper()}⟧"]
    + [f"issued:⟦{FINGERPRINT}⟧:", f"{FINGERPRINT}:00", f"00:{FINGERPRINT}", f"sha1:⟦{SHA1}⟧:12"],
    "Amcache": [f"0000⟦{SHA1}⟧", f"0001{SHA1}", f"00000{SHA1}"],
    "emoji": ["👉⟦bad.test⟧", "⟦bad.test⟧™", "⚠️⟦www.bad.test⟧.👈", "übad.test"],
    "East Asian": ["访问⟦bad.test⟧获取", "サイト⟦bad.test⟧へ", "a.test和⟦www.bad.test⟧。Then"]
    + ["ดู⟦bad.test⟧ได้", "⟦中文.bad.test⟧", "bad.test.中国", "访问notbad.test"],
    "wide dot": ["http://⟦bad。test⟧/", "⟦www．bad｡test⟧", "www。⟦bad.test⟧", "notbad。test"],
    "browser version": ["Mozilla/5.0 Chrome/192.0.2.9 Safari/537.36", "(X11; rv:192.0.2.9)"]
    + ["YaBrowser/192.0.2.9", "outside/⟦192.0.2.9⟧(443)", "Mozilla/5.0 DIRECT/⟦192.0.2.9⟧"]
    + ["edge/⟦192.0.2.9⟧"],
}


def strip_markers(line):
    return line.replace("⟦", "").replace("⟧", "")


@pytest.mark.parametrize("notation", NOTATIONS)
@pytest.mark.parametrize("padding", ["", "a.example 10.0.0.1 " * 450], ids=["alone", "padded"])
def test_notation(notation, padding):
    lines = [line for marked in NOTATIONS[notation] for line in [marked, padding]]
    expected = [
        (strip_markers(line), line[line.index("⟦") + 1 : line.index("⟧")])
        for line in lines
        if "⟦" in line
    ]
    output = search(ENTRIES, strip_markers("\n".join(lines)).encode(), "--kind=mixed", "--json").out
    assert [
        (item["line"], item["text"]) for item in map(json.loads, output.splitlines())
    ] == expected
    tally = grep("--kind=mixed", "-f", "list", "--tally", "data").out
    assert sum(int(row.split()[0]) for row in tally.splitlines()) == len(expected)


@pytest.mark.parametrize(
    ("kind", "entry", "token"),
    [
        ("domain", "bad.test", "(3)bad(4)test(0)"),
        ("domain", "bad.test", "bad。test"),
        ("ip", "192.0.2.9", "#011192.0.2.9"),
        ("digest", SHA1, FINGERPRINT),
        ("url", "bad.test/kit", "http://a.bad.test/kit/x"),
        ("url", "bad.test/", "bad.test"),
        ("email", "eve@bücher.test", "eve@bücher.test"),
        ("email", "eve@bad.test", "eve%2540bad.test"),
    ],
)
def test_every_offset_in_a_block(kind, entry, token):
    line = token.encode().ljust(4096) + b"\n"
    assert search(entry.encode(), line * 4096, "--kind", kind, "-c").out == b"4096\n"


def test_internationalized_entry_is_still_found_whole():
    result = search(
        "访问bad.test\n".encode(), "www.访问bad.test获取\n".encode(), "--kind=domain", "-o"
    )
    assert result.out.decode() == "www.访问bad.test\n"


def test_exception_applies_in_every_notation():
    write("exceptions", b"ok.bad.test\n")
    data = "(2)ok(3)bad(4)test(0)\nok。bad。test\n(2)no(3)bad(4)test(0)\n".encode()
    result = search(b"bad.test\n", data, "--kind=domain", "--except=exceptions")
    assert result.out == b"(2)no(3)bad(4)test(0)\n"
    assert riddle("check", "--kind=domain", "list", "(3)bad(4)test(0)").status == 0
