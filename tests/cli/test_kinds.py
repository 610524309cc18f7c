"""Typed lists: what each kind reads and matches, as text and compiled."""

import ipaddress
import json
import random

import pytest
from harness import assert_error, grep, riddle, search, write

MD5, OTHER = "0cc175b9c0f1b6a831c399e269772661", "92eb5ffee6ae2fec3ad71c777531578f"
SHA = "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"
DIGEST_CASE = ([MD5, f"md5={MD5.upper()},", f"x%3D{MD5}"], [f"{MD5}0", f"a{MD5}", OTHER])
CASES = [
    (
        "ip",
        "1.2.3.4",
        ["1.2.3.4:80", "from 1.2.3.4.", "::ffff:1.2.3.4", "::ffff:102:304", "001.002.003.004"]
        + ["[::FFFF:102:304]:80", "0:0:0:0:0:fFfF:0102:0304", "0::ffff:1.2.3.4"]
        + ["1.2.3.1..1.2.3.4", "ip-1.2.3.4", "a\\n1.2.3.4", "%201.2.3.4"]
        + ["IP 1.2.3.4.443 > 5.5.5.5.80:", "\\u00221.2.3.4", "\\x221.2.3.4", "\x1b[31m1.2.3.4"],
        ["11.2.3.45", "1.2.3.4.5", "0.1.2.3.4", "v1.2.3.4", "1.2.3.4.in-addr.arpa", "1.2.3.4000"],
    ),
    (
        "ip",
        "2001:db8::1",
        ["2001:DB8:0:0:0:0:0:1", "[2001:db8::1]:443", "src:2001:db8::1", "2001:db8::1.443: x"]
        + ["2001:db8::1%eth0", "2001:db8:0:0:0:0:0:1:8080"],
        ["2001:db8::11", "2001:db8::1:2", "12001:db8::1", "2001:db8::1x"],
    ),
    ("ip", "192.000.002.010 - 192.000.002.020 , 000 , x", ["192.0.2.20"], ["192.0.2.8"]),
    ("ip", "192.0.2.9:8080\n192.0.2.10\t7", ["192.0.2.9", "192.0.2.10"], ["192.0.2.7"]),
    (
        "ip",
        "1.0.0.0/255.0.0.0\n2.2.*.*\n3.0.0.5-9\nAds:4.0.0.0-4.0.0.9\n5.5.5.5, 6.6.6.6\n[::2]:53",
        ["1.9.9.9", "2.2.0.0", "3.0.0.9", "4.0.0.9", "6.6.6.6", "::2"],
        ["2.3.0.0", "3.0.0.10"],
    ),
    (
        "domain",
        "bad.test",
        ["a.bad.test", "BAD.Test.", "x@bad.test", "http://bad.test/x", "“bad.test”", "ü.bad.test"]
        + [
            "%2F%2Fbad.test%2F",
            "bad.test...and",
            "x\\nbad.test",
            "\\u003cbad.test",
            "\x1b[1;31mbad.test",
            "%252Fbad.test",
            "a." * 300 + "bad.test",
        ],
        ["notbad.test", "not-bad.test", "bad.test.example", "bad.tester", "übad.test", "_bad.test"],
    ),
    (
        "domain",
        "127.0.0.1 localhost\n::1 ip6-loopback\n0.0.0.0 0.0.0.0\n0.0.0.0 a.test b.test # why",
        ["a.test", "b.test"],
        ["localhost", "0.0.0.0"],
    ),
    (
        "domain",
        "||a.test^\nb.test##.promo\n@@||c.test^\n||d.test^$third-party",
        ["a.test"],
        ["b.test", "c.test", "d.test"],
    ),
    (
        "ip",
        "1.0.0.0,1.0.1.255,AU\n2.0.0.1\n3.0.0.0 to 3.0.0.9",
        ["1.0.0.7", "3.0.0.5"],
        ["3.0.0.10"],
    ),
    (
        "domain",
        "run.test\tsource.test\nserver=/good.test/#",
        ["C:\\run.test"],
        ["source.test", "good.test"],
    ),
    (
        "mixed",
        f"{MD5},a.zip\nb.test phishing\nhttp://c.test/x ; y\n-",
        [MD5, "b.test", "http://c.test/x"],
        ["a.zip", "-"],
    ),
    ("domain", "server=/a.test/\n*.b.test\n||zip^", ["a.test", "x.b.test", "a.zip"], ["zip"]),
    (
        "domain",
        "Bücher.test\nxn--mnchen-3ya.test\nr3---a_b.test",
        ["xn--bcher-kva.test", "www.MÜNCHEN.test", "_x.bu\u0308cher.test", "r3---a_b.test"],
        ["bucher.test"],
    ),
    *(
        ("digest", line, *DIGEST_CASE)
        for line in [MD5.upper(), f"{MD5}:12", f"{MD5} *f", f"\\{MD5}  a\\\\b", f"{MD5}  {OTHER}"]
        + [f"MD5 (a b) = {MD5}", f"%%%% size,md5,sha256,filename\n## x\n1,{MD5},{SHA},/a,b"]
    ),
    (
        "mixed",
        f"hxxp://a[.]test/x\n192[.]0[.]2[.]9\nbad(.)test\n{SHA}\nevil.exe -enc # why",
        ["GET http://a.test/x", "src 192.0.2.9", "a.bad.test", SHA, "run evil.exe -enc AA"],
        ["http://a.test/y", "192.0.2.90", "notbad.test", "evil.exe"],
    ),
]


def join_lines(values):
    return "".join(f"{value}\n" for value in values).encode()


@pytest.mark.parametrize(("kind", "entries", "matches", "misses"), CASES)
def test_what_matches(kind, entries, matches, misses):
    padding = ["." * 70]  # so that tokens take the fast paths too
    data = join_lines(misses + matches + padding + misses + matches)
    for text in [entries.encode(), entries.replace("\n", "\r\n\r\n").encode("utf-16")]:
        assert search(text, data, "--kind", kind).out == join_lines(matches * 2)
    assert riddle("build", "--kind", kind, "list", "-o", "list.riddle").status == 0
    assert grep("-f", "list.riddle", "data").out == join_lines(matches * 2)
    write("list", riddle("dump", "list.riddle").out)
    assert riddle("build", "--kind", kind, "list", "-o", "again").err == b""
    assert riddle("dump", "--json", "again").out == riddle("dump", "--json", "list.riddle").out


def run_json(*arguments, **options):
    return [json.loads(line) for line in riddle(*arguments, "--json", **options).out.splitlines()]


@pytest.mark.parametrize("bits", [32, 128])
@pytest.mark.parametrize("seed", range(4))
def test_addresses_against_ipaddress(bits, seed):
    rng = random.Random(seed)
    make = ipaddress.IPv4Address if bits == 32 else ipaddress.IPv6Address
    anchors = [0, 2**bits - 1, *(rng.getrandbits(bits) for _ in range(8))]

    def pick_nearby_address():
        return rng.choice(anchors) ^ rng.getrandbits(rng.choice([2, 6, 12, 20]))

    ranges, texts = [], []
    for _ in range(300):
        if seed % 2 and rng.random() < 0.4:
            first, last = sorted([pick_nearby_address(), pick_nearby_address()])
            texts.append(f"{make(first)} - {make(last)}")
        else:
            texts.append(f"{make(pick_nearby_address())}/{bits - rng.choice([0, 0, 1, 3, 8, 13])}")
            network = ipaddress.ip_network(texts[-1], strict=False)
            first, last = int(network[0]), int(network[-1])
        ranges.append((first, last))
    edges = [edge + step for pair in ranges for edge in pair for step in (-1, 0, 1)]
    keys = [key for key in edges + [pick_nearby_address() for _ in range(500)] if 0 < key < 2**bits]
    expected = []
    for key in keys:
        covering = [(b - a, i) for i, (a, b) in enumerate(ranges) if a <= key <= b]
        expected += [f"n{min(covering)[1]}"] if covering else []
    write("list", join_lines(f"{text} ; n{i}" for i, text in enumerate(texts)))
    key_texts = [rng.choice([str(make(key)), make(key).exploded.upper()]) for key in keys]
    riddle("build", "--kind=ip", "list", "-o", "compiled")
    for source in [["--kind=ip", "list"], ["compiled"]]:
        for matches in [
            run_json("check", *source, stdin=join_lines(key_texts)),
            run_json(
                "grep",
                *source[:-1],
                "-f",
                source[-1],
                stdin=join_lines(f"<{k}>" for k in key_texts),
            ),
        ]:
            assert [match["label"] for match in matches] == expected
    assert run_json("check", "compiled", *key_texts[:900]) == run_json(
        "check", "compiled", stdin=join_lines(key_texts[:900])
    )


def test_domains_against_splitting():
    rng = random.Random(1)

    def name(labels):
        return ".".join(rng.choices(["a", "b", "a-b", "ab", "x_1", "c" * 30], k=labels))

    entries = {name(rng.randint(2, 4)) for _ in range(60)}
    names = [name(rng.randint(1, 6)) for _ in range(5000)]
    expected = []
    for full in names:
        suffixes = [full.split(".", cut)[-1] for cut in range(full.count(".") + 1)]
        expected += [(full.upper(), suffix) for suffix in suffixes if suffix in entries][:1]
    write("list", join_lines(entries))
    matches = run_json("grep", "--kind=domain", "-f", "list", stdin=join_lines(names).upper())
    assert [(match["text"], match["entry"]) for match in matches] == expected
    matches = run_json("check", "--kind=domain", "list", stdin=join_lines(names).upper())
    assert [(match["key"], match["entry"]) for match in matches] == expected


def test_a_name_in_unicode_is_found_among_plain_ones():
    name = "ü" + "x" * 50 + ".test"
    write("list", join_lines([name]))
    text = "".join("a.test " * count + name + "\n" for count in range(600, 900))
    matches = run_json("grep", "--kind=domain", "-f", "list", stdin=text.encode())
    assert [match["text"] for match in matches] == [name] * 300


def test_grep_options_on_a_mixed_list():
    entries = b"/x\n10.0.0.0/8\nbad.test\nnever.test\nBAD.test\nhttp://a.bad.test/x\n"
    data = b"10.0.0.1 http://a.bad.test/x\r\nbad.test\r\nnone\r\n"
    for option, expected in {
        "-o": b"10.0.0.1\nhttp://a.bad.test/x\nbad.test\n",
        "-xn": b"2:bad.test\r\n",
        "-vc": b"1\n",
        "--tally": b"1\t/x\n1\t10.0.0.0/8\n2\tbad.test\n1\ta.bad.test/x\n",
        "--missing": b"never.test\n",
    }.items():
        assert search(entries, data, "--kind=mixed", option).out == expected
    assert grep("--kind=ip", "-e", "10.0.0.0/8", "-c", "data").out == b"1\n"
    assert_error(grep("--kind=ip", "bad.test", "data"), b"'bad.test' is no ip entry")


def test_skipped_lines_are_reported():
    result = search(b"# c\na.test\n\nb.test\nc d\n@@||e.test^\n", b"a.test\n", "--kind=domain")
    assert result.status == 0
    assert b"skipped 1 line" in result.err and b"line 5: c d\n" in result.err
    assert_error(search(b"a.test\nb.test\n", b"", "--kind=ip"), b"2 of 2 lines cannot be read")
    for kind in ["domain", "ip", "digest", "mixed"]:
        page = b"\n<!DOCTYPE html>\n<title>404</title>\n"
        assert_error(search(page, b"", "--kind", kind), b"web page")
    empty = b"d41d8cd98f00b204e9800998ecf8427e\n"
    assert b"digest of the empty file" in search(empty, b"", "--kind=digest").err
    assert_error(search(b"id,ioc\n1,a.test\n2,1.2.3.4\n", b"", "--kind=mixed"), b"--column")


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        (b"0.0.0.0 a.test", b"domain"),
        (b"||a.test^", b"domain"),
        (b"address=/a.test/#", b"domain"),
        (b"10.0.0.0/8 ; x", b"ip"),
        (b"a[.]test", b"mixed"),
    ],
)
def test_a_feed_is_not_read_as_plain_text(line, kind):
    assert_error(search(b"# a\n# b\n" + line, line), b"give --kind " + kind)
    for option in ["-F", "--verbatim", "--kind=text"]:
        assert search(line, line, option).status == 0


@pytest.mark.parametrize(
    "table",
    [
        '####\n# url, banner\n####\n# "id","url","tag"\n"1", "http://a.test/p,k;z", "x"\n',
        'A title\n\nID;URL;Tag\r\n1;"http://a.test/p,k;z";"x"\r\n;;\r\n',
        "id\turl\ttag\n1\thxxp://a[.]test/p,k;z\tx\n",
        'id,url,tag,note\n1,"http://a.test/p,k;z",x,"two\n# lines"\n',
    ],
)
def test_tables(table):
    write("list", table.encode())
    for columns in [["url", "tag"], ["2", "tag"], ["2", "3"]]:
        options = ["--kind=mixed", "--column", columns[0], "--label-column", columns[1]]
        assert riddle("build", *options, "list", "-o", "out").status == 0
        assert riddle("dump", "out").out == b"a.test/p,k;z\tx\n"


def test_table_errors():
    table = b"id,ioc_value,tags\n1,a.test,x\n"
    message = b'list: no column "url"; the columns are id, ioc_value, tags'
    assert_error(search(table, b"", "--column=url"), message)
    assert_error(search(table, b"", "--column=id", "--label-column=url"), message)
    for other in ["2", "tags"]:
        for columns in [["4", other], [other, "4"]]:
            result = search(table, b"", "--column", columns[0], "--label-column", columns[1])
            assert_error(result, b"list: no column 4; the rows have 3\n")
    assert_error(search(table + b'2,"b.test,x\n3,c.test,x\n', b"", "--column=2"), b":3: a quote")


def test_tables_with_stray_marks():
    for table, column, entries in [
        (b"tag,n\n#foo,1\nbaz,3\n", "tag", b"#foo\nbaz\n"),
        (b"url\n/x;y,z\n/b\n/c\n", "url", b"/x;y,z\n/b\n/c\n"),
        (b'a\tb\n"open\t1\nmid\t2\n5" x\t3\n', "a", b'"open\nmid\n5" x\n'),
        (b'a\tb\n"open\t1\nmid\t2\n5"\t3\n"last\t4\n', "a", b'"open\nmid\n5"\n"last\n'),
        (b'a\tb\n1\t"x\n\n# note\n2\t"y"\n3\t"z\n', "b", b'"x\ny\n"z\n'),
    ]:
        assert search(table, b"", "--missing", "--column", column).out == entries


def test_keys_as_they_are_pasted():
    keys = ["bad[.]test", "a.bad.test:443", "hxxp://c[.]test/x"]
    write("list", b"bad.test\nhttp://c.test/x\n")
    assert riddle("check", "--kind=mixed", "list", *keys).out == join_lines(keys)
    assert_error(search(b'{"error": 1}', b"", "--kind=mixed"), b"JSON")


@pytest.mark.parametrize("encoding", ["latin1", "utf-16le", "utf-16be"])
def test_check_reports_keys_in_another_encoding(encoding):
    write("list", "Müller\n".encode())
    keys = "Müller\n".encode(encoding)
    assert_error(riddle("check", "list", stdin=keys), b"--encoding")
    assert b"--encoding" in riddle("check", "-v", "list", stdin=keys).err
    assert riddle("check", f"--encoding={encoding}", "list", stdin=keys).out == "Müller\n".encode()
    for option in ["-F", "--verbatim"]:
        result = riddle("check", option, "list", stdin=keys)
        assert (result.status, result.err) == (1, b"")


def test_check_validates_the_encoding_of_arguments():
    write("list", "Müller\n".encode())
    assert_error(riddle("check", "list", b"M\xfcller"), b"1 of the keys are not UTF-8")
    assert_error(riddle("check", "--encoding=latin1", "list", "a"), b"standard input")
    assert riddle("check", "list", "Möller", "Meier").status == 1
