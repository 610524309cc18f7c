"""The kinds `url` and `email`: entries and data are normalized alike."""

import html
import json
import posixpath
import random
from urllib.parse import quote, unquote, urlsplit

import pytest
from feeds import assert_matches, dump_entries, join_lines
from harness import grep, riddle, search, write

URL_CASES = [
    (
        "http://bad.test/kit/a.php",
        [
            "https://bad.test/kit/a.php",
            "http://BAD.test:80/kit/a.php?x=1",
            'url="bad.test/kit/a.php"',
            "www.bad.test/kit/%61.php",
            r"http:\/\/bad.test\/kit\/a.php",
            r"http:\u002F\u002Fbad.test\u002Fkit\u002Fa.php",
            "http:&#x2F;&#x2F;bad.test&#47;kit&#47;a.php&quot;",
            "?u=http%3A%2F%2Fbad.test%2Fkit%2Fa.php&d=1",
            "http://a.test/?u=http%253A%252F%252Fbad.test%252Fkit%252Fa.php%26d%3D1",
            "http://a.test/?u=http://bad.test/kit/a.php&d=1",
            "http://good.test@bad.test./kit/a.php#top",
            "bad.test:443//kit/x/.././a.php/",
            "1,http://bad.test/kit/a.php,200",
            "?cmd=wget%20http://bad.test/kit/a.php%20-O%20x",
            "?cmd=wget%20%22bad.test/kit/a.php%22",
            "?cmd=wget+http://bad.test/kit/a.php+-O+x",
            "wget${IFS}bad.test/kit/a.php${IFS}-O",
            "https://a.test/v3/__http://bad.test/kit/a.php__;!!x",
            "_http://bad.test/kit/a.php_",
            "See (http://bad.test/kit/a.php).",
            "Go to bad.test/kit/a.php.",
            "'bad.test/kit/a.php'",
            "bad.test/kit/a.php;jsessionid=1",
            "#011bad.test/kit/a.php#011200",
            "href=3Dbad.test/kit/a.php",
            r"\nbad.test/kit/a.php\n",
            "访问bad.test/kit/a.php获取",
            "“http://bad。test/kit/a.php”",
            "a." * 200 + "bad.test/kit/a.php",
            "bad.test/kit/a.php/" + "x/" * 20_000,
            "bad.test/kit/a.php?" + "x" * 50_000,
        ],
        [
            "bad.test/kit/a.php5",
            "http://bad.test/kit/a.php%20x",
            "http://bad.test/kit/a.php+x",
            "http://bad.test/kit/a.php_",
            "bad.test/KIT/a.php",
            "notbad.test/kit/a.php",
            "bad.test:8080/kit/a.php",
            "bad.test/kit/a.php/..",
            "bad.test/kit/a.php%23x",
            "bad.test/kit/a.php.bak",
            "bad.test/x/kit/a.php",
            "bad.test /kit/a.php",
        ],
    ),
    ("bad.test/kit", ["http://bad.test/kit/x", "bad.test/kit"], ["http://bad.test/kitchen"]),
    *(
        (
            entry,
            ["http://bad.test", "https://bad.test/x", "CONNECT a.bad.test:443", "bad.test...and"],
            ["http://bad.test.example/", "eve@bad.test", "http://bad.test@good.test/"],
        )
        for entry in ["http://bad.test/", "http://bad.test"]
    ),
    (
        "http://bad.test/a?x=1&y=2",
        [r"http://bad.test/a?x=1\u0026y=2", "http://bad.test/a?x=1&amp;y=2#z"]
        + [
            "?u=http%3A%2F%2Fbad.test%2Fa%3Fx%3D1%26y%3D2&z=3",
            "/url?q=http://bad.test/a?x%3D1%26y%3D2&sa=D",
        ],
        ["http://bad.test/a?x=1", "http://bad.test/a", "http://bad.test/a?x=1&y=2&z=3"],
    ),
    ("bad.test/a+b$c_", ["x+bad.test/a+b$c_+y", "bad.test/a+b$c_/d"], ["bad.test/a+b"]),
    ("http://bad.test/%23a", ["bad.test/%23a"], ["bad.test/", "bad.test/#a"]),
    ("http://bad.test/a_(b)", ["(bad.test/a_(b))"], ["bad.test/a_(c)"]),
    (
        "http://Bücher.test/caf%c3%a9%20x",
        ["xn--bcher-kva.test/café%20x", r"bücher.test/caf\u00e9%20x"],
        ["bücher.test/café"],
    ),
    (
        "http://192.0.2.9:8080/bin.sh\nhttp://192.0.2.7/24",
        ["wget 192.0.2.9:8080/bin.sh;", "%2F%2F192.0.2.9%3A8080%2Fbin.sh", "192.0.2.7/24"],
        ["192.0.2.9/bin.sh", "1.192.0.2.9:8080/bin.sh", "192.0.2.7"],
    ),
    ("http://[2001:db8::5]/x", ["https://[2001:DB8:0::5]:443/x/y"], ["http://[2001:db8::6]/x"]),
]
EMAIL_CASES = [
    (
        "eve@mail.test",
        ["<Eve@Mail.TEST>", "to=eve@mail.test,", "mailto:eve@mail.test?x", "b'eve@mail.test'"]
        + [
            "?to=eve%40mail.test&x",
            "%3Deve%2540mail.test",
            r"\neve@mail.test.",
            "请eve@mail.test谢",
        ],
        ["steve@mail.test", "jo.eve@mail.test", "eve@mail.test.example", "eve@a.mail.test"]
        + ["o'eve@mail.test", "jo+eve@mail.test", "éeve@mail.test", "jo%2Beve%40mail.test"],
    ),
    (
        "o'brien+x@Bücher.test\nsrs=a=b@mail.test\nnancy.longer@mail.test",
        ["O'Brien+x@xn--bcher-kva.test", "to=srs=a=b@mail.test", r"corp\nancy.longer@mail.test"],
        ["brien+x@bücher.test", "a=b@mail.test"],
    ),
]


def run_json(*arguments, **options):
    return [json.loads(line) for line in riddle(*arguments, "--json", **options).out.splitlines()]


@pytest.mark.parametrize(
    ("kind", "entries", "matches", "others"),
    [("url", *case) for case in URL_CASES] + [("email", *case) for case in EMAIL_CASES],
)
def test_matches(kind, entries, matches, others):
    # Prefilters apply only within ASCII text, and away from its ends.
    padding = ["a@b.example " * 700]
    data = join_lines(line for value in others + matches for line in [*padding, value])
    for list_kind in [kind, "mixed"]:
        assert search(entries.encode(), data, "--kind", list_kind).out == join_lines(matches)
    for options in [["--bloom=1e-6"], []]:
        assert riddle("build", "--kind=mixed", *options, "list", "-o", "compiled").status == 0
        assert grep("-f", "compiled", "data").out == join_lines(matches)
    dumped = riddle("dump", "compiled").out
    assert riddle("build", "--kind=mixed", "-", "-o", "rebuilt", stdin=dumped).err == b""
    assert run_json("dump", "rebuilt")[-1]["type"] == kind
    assert riddle("dump", "rebuilt").out == dumped


def test_match_is_the_whole_url():
    lines = {
        "GET https://u:p@a.bad.test:443/kit/x?y=1#z HTTP": "https://u:p@a.bad.test:443/kit/x?y=1#z",
        "1,http://bad.test/kit/x,200": "http://bad.test/kit/x",
        '"http://bad.test/kit/x,y"': "http://bad.test/kit/x,y",
        "(see bad.test/kit/a_(b)).": "bad.test/kit/a_(b)",
        "?u=http%3A%2F%2Fbad.test%2Fkit&d=1": "http%3A%2F%2Fbad.test%2Fkit",
    }
    result = search(b"bad.test/kit", join_lines(lines), "--kind=url", "-o")
    assert result.out == join_lines(lines.values())


def normalize_url(url):
    """Returns the host's labels, the port, the path's segments and the query."""
    parts = urlsplit(url if "://" in url else f"http://{url}")
    path = posixpath.normpath("/" + unquote(parts.path).lstrip("/"))
    labels = parts.hostname.rstrip(".").encode("idna").split(b".")
    port = None if parts.port in (80, 443) else parts.port
    return labels, port, [part for part in path.split("/") if part], unquote(parts.query)


def covers(entry, url):
    (labels, port, segments, query), (url_labels, url_port, url_segments, url_query) = entry, url
    return (
        url_labels[-len(labels) :] == labels
        and port == url_port
        and url_segments[: len(segments)] == segments
        and (not query or (query, segments) == (url_query, url_segments))
    )


def make_url(rng, min_depth):
    labels = ["a", "WWW", "b-c", "x" * 20, "bü" if rng.random() < 0.01 else "b"]
    host = ".".join([*rng.choices(labels, k=rng.randint(1, 3)), rng.choice(["test", "Test", "io"])])
    segments = rng.choices(
        ["kit", "Kit", "a.php", "s" * 70, "%6Bit", "a%20b", "%3F", ".", "..", ""],
        [9, 3, 9, 3, 1, 1, 1, 1, 1, 1],
        k=rng.randint(min_depth, 4),
    )
    return "".join(
        [
            rng.choice(["", "http://", "HTTPS://"]),
            rng.choice([host] * 9 + ["192.0.2.9"]),
            rng.choice([""] * 6 + [":80", ":443", ":81"]),
            "/" + "/".join(segments) + "/" * (segments[-1:] == ["."]),
            rng.choice([""] * 6 + ["?x=1", "?x=%31", "?x=1&y=2"]),
            rng.choice([""] * 6 + ["#top"]),
        ]
    )


@pytest.mark.parametrize("min_depth", [0, 2])
def test_against_urllib(min_depth):
    rng = random.Random(min_depth)
    entries = [make_url(rng, min_depth) for _ in range(150)]
    entries = [entry for entry in entries if not min_depth or normalize_url(entry)[2]]
    normalized = [normalize_url(entry) for entry in entries]
    urls = [make_url(rng, 0) for _ in range(3000)]
    expected = []
    for number, url in enumerate(map(normalize_url, urls), 1):
        covering = [
            (-len(entry[2]), -len(entry[3]), -len(entry[0]), index)
            for index, entry in enumerate(normalized)
            if covers(entry, url)
        ]
        expected += [(number, f"n{min(covering)[-1]}")] if covering else []
    assert 100 < len(expected) < 2900
    write(
        "list",
        join_lines(f"{entry.partition('#')[0]}\tn{index}" for index, entry in enumerate(entries)),
    )
    found = run_json("check", "--kind=url", "list", stdin=join_lines(urls))
    assert [(item["key"], item["label"]) for item in found] == [
        (urls[number - 1], label) for number, label in expected
    ]
    for encode in [
        lambda url: f"GET {url} 200",
        lambda url: json.dumps(url, ensure_ascii=False).replace("/", r"\/").replace("&", r"\u0026"),
        lambda url: f"<a href=&quot;{html.escape(url)}&quot;>",
        lambda url: f"/go?u={quote(url, safe='ü')}&d=1",
        lambda url: f"/go?u={quote(url, safe='').replace('.', '%2E')}&d=1",
        lambda url: "/go?u=" + "".join(f"%{byte:02x}" for byte in url.encode()) + "&d=1",
        lambda url: "".join(f"&#{ord(c)};" if c in ".:ü" else html.escape(c) for c in url),
        lambda url: "".join(rf"\u{ord(c):04x}" if c in ".:-aWü" else c for c in url),
    ]:
        found = run_json("grep", "--kind=url", "-f", "list", stdin=join_lines(map(encode, urls)))
        assert [(item["line"], item["label"]) for item in found] == [
            (encode(urls[number - 1]), label) for number, label in expected
        ]


@pytest.mark.parametrize("kind", ["domain", "mixed"])
def test_url_or_email_is_a_key_for_its_host(kind):
    write("list", b"bad.test\nc2.bad.test # narrow\n")
    keys = ["http://bad.test/x", "eve@bad.test", "bad.test/", "https://u@a.c2.bad.test:8443/?a"]
    others = ["http://good.test/bad.test", "bad.test@good.test", "http://bad.test@good.test/"]
    result = riddle("check", "--kind", kind, "list", *keys, *others)
    assert (result.out, result.err) == (join_lines(keys), b"")
    (found,) = run_json("check", "--kind", kind, "list", keys[-1])
    assert [source["entry"] for source in found["sources"]] == ["c2.bad.test", "bad.test"]


def test_sources_of_a_key_include_its_host():
    write("list", b"bad.test\n192.0.2.9\nbad.test/kit\n192.0.2.9/kit\neve@bad.test\n")
    expected = {
        "http://a.bad.test/kit/x": ["bad.test/kit", "bad.test"],
        "http://192.0.2.9/kit": ["192.0.2.9/kit", "192.0.2.9"],
        "Eve@bad.test": ["eve@bad.test", "bad.test"],
    }
    found = run_json("check", "--kind=mixed", "list", *expected)
    assert {item["key"]: [s["entry"] for s in item["sources"]] for item in found} == expected


SPACED_URL = "http://bad.test/My Files/a (1).exe"


@pytest.mark.parametrize("kind", ["url", "mixed"])
@pytest.mark.parametrize(
    ("text", "options"),
    [
        (f"http://a.test/x\n{SPACED_URL}\nhttp://b.test/y\n", []),
        (f"http://a.test/x\n{SPACED_URL} # kit\nhttp://b.test/y\n", []),
        (f"http://a.test/x\n{SPACED_URL},phishing\nhttp://b.test/y\n", []),
        (f'"{SPACED_URL}"\n', []),
        (f"id,url\n1,{SPACED_URL}\n", ["--column=url"]),
        (json.dumps({"url": SPACED_URL}), ["--column=url"]),
        (f"#fields\tindicator\tindicator_type\n{SPACED_URL[7:]}\tIntel::URL\n", []),
    ],
)
def test_url_with_spaces(kind, text, options):
    matching = [SPACED_URL.replace(" ", "%20")]
    assert_matches(text, ["--kind", kind, *options], matching, ["http://bad.test/My"])
    assert riddle("check", "list.riddle", SPACED_URL).status == 0


def test_space_may_start_a_label():
    assert dump_entries("a.test/x kit\nb.test/y bad kit\n", "--kind=url") == [
        "a.test/x\tkit",
        "b.test/y\tbad kit",
    ]
    assert_matches("a.test/x y.exe", ["--kind=url"], ["a.test/x", "a.test/x%20y.exe"])
    text = "a.test/x\nb.test/y\nc.test/my kit\n"
    assert_matches(text, ["--kind=url"], ["c.test/my", "c.test/my%20kit/a"])


def test_backslash_ends_the_host_of_a_key():
    keys = [r"http://bad.test\@good.test/", r"http://good.test\@bad.test/"]
    result = riddle("check", "--kind=domain", write("list", b"bad.test\n"), *keys)
    assert result.out == join_lines(keys[:1])


def test_url_is_a_key_for_its_address():
    write("list", b"192.0.2.0/24\n2001:db8::/32\n")
    keys = ["http://192.0.2.9:81/x", "http://[2001:db8::5]/"]
    assert riddle("check", "--kind=ip", "list", *keys, "192.0.2.9/33").out == join_lines(keys)


def test_saved_prefilters():
    numbers = range(9000)
    entries = [f.format(n) for n in numbers for f in ["d{}.test", "u{}.test/a/b", "e{}@m.test"]]
    lines = [f"q {entry} ok" for entry in entries[::7]] + ["http://root.test x"]
    others = [f"q {entry}x.example ok" for entry in entries[::7]]
    assert_matches(join_lines([*entries, "root.test/"]), ["--kind=mixed"], lines, others)


def test_exceptions():
    write("exceptions", b"http://bad.test/kit/ok\neve@mail.test\n")
    entries = b"bad.test/kit\neve@mail.test\nmal@mail.test\n"
    lines = ["bad.test/kit/x", "mal@mail.test", "http://bad.test/kit/ok/x", "Eve@mail.test"]
    options = ["--kind=mixed", "--except=exceptions"]
    assert search(entries, join_lines(lines), *options).out == join_lines(lines[:2])
    assert riddle("check", *options, "list", *lines).out == join_lines(lines[:2])


@pytest.mark.parametrize(
    "unit", ["bad.test/", "bad.test/a,", "?u=http://bad.test/", "a.", "%25", "a@b.test=", "(1)a(0)"]
)
def test_repetitive_line_takes_linear_time(unit):
    line = "http://bad.test/" + unit * (300_000 // len(unit)) + ",bad.test/kit"
    entries = b"bad.test/kit\nbad.test/a/b\neve@b.test\nc.test\n"
    assert search(entries, line.encode(), "--kind=mixed", "-o").out.endswith(b"bad.test/kit\n")
