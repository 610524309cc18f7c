"""Escapes inside a token, against Python's decoders."""

import html
import json
import quopri
import random
import re
from collections import Counter
from urllib.parse import unquote

import pytest
from feeds import join_lines
from harness import grep, riddle, search, write

MD5 = "0cc175b9c0f1b6a831c399e269772661"
FULL_LINE = "x" * 60 + " "
CASES = [
    (
        "domain",
        "bad.test\nbücher.test\n360.test",
        ["bad%2etest", "bad%252Etest", "bad%25%32%45test", "bad%u002etest", r"bad\u002etest"]
        + [r"bad\\u002etest", r"bad\x2etest", "bad&#46;test", "bad&#x02E;test", "bad&#46test"]
        + ["bad&period;test", "bad&amp;#46;test", "bad%26%2346%3Btest", "bad=2Etest"]
        + ["www%2Ebad.test", "%62ad.test", "bad.tes%74", "bad.test%3A80", "bad.test%2E"]
        + ["b%C3%BCcher.test", r"b\u00fccher.test", "bad%E3%80%82test", r"\u4e2dbad.test"]
        + [
            "%27bad.test%27",
            "LIKE '%360.test%'",
            r"\u0077.bad.test",
            r"ww\\u0077.bad.test",
            r"\\\\bad.test\\x64\\a.exe",
            "=E2=80=9Cbad.test=E2=80=9D",
            "=C2=A0www.bad.test",
            "b=C3=BCcher.test",
            r"\\bad.test\x64\a.exe",
            r"\xe9bad.test",
        ],
        [
            "bad.test%2Eexample.org",
            r"bad.test\u002eexample.org",
            "bad.test.%65xample",
            "bad.test%73",
        ]
        + ["not%2Dbad.test", "&#120;bad.test", "%C3%A9bad.test", "a%360.test", "bad%2Ftest"]
        + ["bad.test=2Eexample.org", "=C3=A9bad.test", "bad&#47;test"],
    ),
    (
        "ip",
        "192.0.2.9\n2001:db8::5\nfe80::1",
        ["192%2E0%2E2%2E9", "%31%39%32.0.2.9", "2001%3Adb8%3A%3A5", "192.0.2.9%3A80", "fe80::1%41"],
        [
            "192.0.2.9%39",
            "192.0.2.9%2E5",
            "%31.192.0.2.9",
            "2001:db8::5%3A1",
            "%76192.0.2.9",
            r"Chrome\/192.0.2.9",
            "Chrome%2F192.0.2.9",
        ],
    ),
    ("digest", MD5, [f"%30{MD5[1:]}", "%3A".join(re.findall("..", MD5))], [f"{MD5}%61"]),
    (
        "email",
        "eve@mail.test\no'brien@mail.test",
        [r"eve\u0040mail.test", "eve&#64;mail.test", "eve&commat;mail&period;test"]
        + ["%65ve@mail.test", "o%27brien%40mail%2Etest", "eve@mail=2Etest"],
        [
            "jo%2Eeve@mail.test",
            "s&#116;eve@mail.test",
            "eve@mail.test%2Eexample",
            "eve&#65;mail.test",
        ],
    ),
    (
        "url",
        "bad.test/kit\n192.0.2.9:81/x\n[2001:db8::5]/x\nhttp://root.test",
        ["http%3A%2F%2Fbad%2Etest%2Fkit", "".join(f"%{c:02X}" for c in b"http://bad.test:80/kit")]
        + ["".join(f"%25%{ord(f'{c:02X}'[0]):X}%{ord(f'{c:02X}'[1]):X}" for c in b"bad.test/kit")]
        + ["192%2E0%2E2%2E9%3A%381/x", "http%3A%2F%2F%5B2001%3Adb8%3A%3A5%5D%2Fx", "root%2Etest"]
        + ["bad&period;test&sol;kit", "bad=2Etest/kit"],
        [
            "bad.test%2Eexample.org/kit",
            "not%2Dbad.test/kit",
            "bad%2Etest/kit%3Ax",
            "bad%2Etest/kit%2E",
        ]
        + ["http://root.test%2Eexample.org/", "eve%40root.test", "bad%2Etest%3A81/kit"],
    ),
]


def count_entries(*arguments):
    rows = (line.split("\t") for line in grep("--tally", *arguments).out.decode().splitlines())
    return {entry: int(count) for count, entry, *_ in rows}


@pytest.mark.parametrize(("kind", "entries", "matches", "others"), CASES, ids=[c[0] for c in CASES])
def test_escapes_inside_a_token(kind, entries, matches, others):
    for padding in [[], ["a@b.example " * 700]]:
        data = join_lines(line for value in others + matches for line in [*padding, value])
        for list_kind in [kind, "mixed"]:
            assert search(entries.encode(), data, "--kind", list_kind).out == join_lines(matches)
    assert sum(count_entries("--kind", kind, "-f", "list", "data").values()) == len(matches)


def test_an_escape_extends_an_amcache_digest():
    sha1 = "86f7e437faa5a7fce15d1ddcb9eaeaea377667b8"
    data = f"&#97;0000{sha1}\n&#32;0000{sha1}\n".encode()
    assert grep("-n", "--kind=digest", sha1, stdin=data).out == f"2:&#32;0000{sha1}\n".encode()


def test_the_end_of_an_entity_starts_no_color_code():
    data = b"&#97;1mbad.test\n\x1b[0;1mbad.test\n"
    assert grep("-on", "--kind=domain", "bad.test", stdin=data).out == b"2:bad.test\n"


def test_match_is_the_escaped_text():
    tokens = ["%77ww%2Ebad&#46;test", "eve%40mail%2Etest", "%68ttp%3A%2F%2Fa%2Etest%2Fkit"]
    entries = b"bad.test\neve@mail.test\na.test/kit\n"
    data = join_lines(f"q={token}&x=1" for token in tokens)
    assert search(entries, data, "--kind=mixed", "-o").out == join_lines(tokens)
    assert search(entries, join_lines(tokens), "--kind=mixed", "-x").out == join_lines(tokens)
    assert riddle("check", "--kind=mixed", "list", *tokens).out == join_lines(tokens)


def test_extracted_url_keeps_a_final_entity():
    result = riddle("extract", stdin=b'"http&#58;//u.test/a.ph&#112;"\n')
    assert result.out == b"u.test/a.php\n"


def test_exceptions_apply_to_the_decoded_token():
    data = b"good%2Ebad%2Etest\nx%2Ebad%2Etest\ngood.bad.test%2Ebad.test\n"
    expected = data.partition(b"\n")[2]
    write("allowed", b"good.bad.test\n")
    assert search(b"bad.test\n", data, "--kind=domain", "--except=allowed").out == expected
    assert search(b"||bad.test^\n@@||good.bad.test^\n", data, "--kind=domain").out == expected


ENCODINGS = {
    "percent": (lambda c: "".join(f"%{byte:02X}" for byte in c.encode()), unquote),
    "percent twice": (
        lambda c: "".join(f"%25{byte:02x}" for byte in c.encode()),
        lambda text: unquote(unquote(text)),
    ),
    "json": (lambda c: rf"\u{ord(c):04x}", lambda text: json.loads(f'"{text}"')),
    "html": (lambda c: f"&#{ord(c)};", html.unescape),
}
TOKENS = {
    "bad.test": ["bad.test", "www.bad.test", "notbad.test", "bad.test.example", "bad.tests"],
    "192.0.2.9": ["192.0.2.9", "192.0.2.99", "1.192.0.2.9"],
    "2001:db8::5": ["2001:db8::5", "2001:db8::5:1"],
    "eve@mail.test": ["eve@mail.test", "jo.eve@mail.test", "eve@mail.test.example"],
    "u.test/kit/a": ["http://u.test/kit/a", "https://w.u.test/kit/a/b", "http://u.test/kit/ab"],
}
LISTED = {"bad.test": 2, "192.0.2.9": 1, "2001:db8::5": 1, "eve@mail.test": 1, "u.test/kit/a": 2}
ENTRY_BY_TOKEN = {
    token: entry for entry, count in LISTED.items() for token in TOKENS[entry][:count]
}


def choose_tokens(rng, count):
    return rng.choices([token for tokens in TOKENS.values() for token in tokens], k=count)


def count_listed(text):
    return Counter(ENTRY_BY_TOKEN[word] for word in text.split() if word in ENTRY_BY_TOKEN)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_against_decoders(encoding):
    encode, decode = ENCODINGS[encoding]
    rng = random.Random(encoding)
    lines = []
    for _ in range(1500):
        rate = rng.choice([0, 0.05, 0.3, 1])
        words = [
            "".join(encode(c) if rng.random() < rate else c for c in token)
            for token in choose_tokens(rng, 2)
        ]
        lines.append((" " * rng.choice([1, 40, 120])).join(words))
    expected = [line for line in lines if count_listed(decode(line))]
    assert search(join_lines(TOKENS), join_lines(lines), "--kind=mixed").out == join_lines(expected)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_quoted_printable_against_quopri(line_end):
    rng = random.Random(1)
    paragraphs = [" ".join(choose_tokens(rng, rng.randint(1, 90))) for _ in range(400)]
    write("list", join_lines(TOKENS))
    write("data", quopri.encodestring(join_lines(paragraphs)).replace(b"\n", line_end))
    expected = count_listed(" ".join(paragraphs))
    counts = count_entries("--kind=mixed", "-f", "list", "data")
    # The rest of a split token may be listed too, as bad.test is in "not=\nbad.test".
    assert all(expected[entry] <= counts[entry] <= 1.05 * expected[entry] for entry in expected)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("q bad.te=\nst\n", ["bad.te="]),
        ("q b=\r\nad%2=\r\nEtest\r\n", ["b="]),
        ('href=3D"http://u.test/k=\nit?x=3D1"\n', ["http://u.test/k="]),
        ("http://u.test/kit?x=3D1\n", ["http://u.test/kit?x=3D1"]),
        ("http://v.test/kit/lo=\nng\n", ["http://v.test/kit/lo="]),
        ("key=\nbad.test\n", ["bad.test"]),
        ("bad.test=\nnext.example=\n", ["bad.test"]),
        (f"{FULL_LINE}bad.test=\n and\n", ["bad.test"]),
        (f"{FULL_LINE}bad.test=\n.example.org\n", []),
        ("bad.te==\nst\n", []),
    ],
)
def test_soft_line_break(data, expected):
    entries = b"bad.test\nu.test/kit?x=1\nv.test/kit\n"
    assert search(entries, data.encode(), "--kind=mixed", "-o").out == join_lines(expected)
    assert sum(count_entries("--kind=mixed", "-f", "list", "data").values()) == len(expected)


def test_soft_line_breaks_at_chunk_boundaries():
    write("list", b"bad.test\n")
    write("data", (b"q bad.te=\n" + b"st bad.te=\n" * 20 + b"st\n") * 20_000)
    for threads in ["-j1", "-j3"]:
        assert grep(threads, "-c", "--kind=domain", "-f", "list", "data").out == b"420000\n"


def test_extract_decodes_escapes():
    data = "a.com eve&#64;b%2Ecom %31.2.3.4 http%3A%2F%2Fc%2Ecom%2Fx a.com%2Eau\n"
    data += f"{FULL_LINE}exa=\nmple.c%6Fm"
    found = riddle("extract", "-c", stdin=data.encode()).out.decode().split("\n")
    expected = [
        "a.com",
        "eve@b.com",
        "b.com",
        "1.2.3.4",
        "c.com/x",
        "c.com",
        "a.com.au",
        "example.com",
    ]
    assert found[: len(expected)] == [f"1\t{text}" for text in expected]


@pytest.mark.parametrize(
    "unit", ["%2E", "a%41", "a=\n", "=2E", "\\", "&amp;", "a.b%40", "u.test/=\n"]
)
def test_repetitive_escapes_take_linear_time(unit):
    data = unit * (400_000 // len(unit)) + " bad%2Etest"
    result = search(b"bad.test\nu.test/kit\na@b.test\n", data.encode(), "--kind=mixed", "-o")
    assert result.out == b"bad%2Etest\n"
