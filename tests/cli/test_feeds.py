"""Feeds of one rule or indicator per line list what their publishers mean, and nothing else."""

import unicodedata

import pytest
from archives import make_tgz, make_zip
from feeds import assert_matches, build_list, dump_entries, get_sources, join_lines
from harness import Result, assert_error, grep, riddle, search, write

MD5 = "0cc175b9c0f1b6a831c399e269772661"
SHA1 = "cd1b50a8f1c27e5e0d3b7c6a9e4f2d8b1a3c5e70"
SHA256 = "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"
SHA1_PAIRS = [SHA1[index : index + 2] for index in range(0, 40, 2)]
SOA = "IN SOA ns.example. admin.example. 1 3600 600 86400 60"


@pytest.mark.parametrize("kind", ["domain", "mixed"])
@pytest.mark.parametrize(
    "rule",
    [
        *(f"news.test#{marker}#//scriptlet('x')" for marker in ["", "@", "%", "@%", "$?", "@$"]),
        *["news.test#@?#.ad", "news.test#@$?#.ad", "news.test,~b.test##.ad", "news.test$$script"],
        *[".adserver.", "-ad-banner.gif", "banner.gif", ".ads.js", "/ads/*", "news.test/ads/"],
        *["||news.test/ads.js", "||news.test^$script", "||news.test^$third-party", "||news.test"],
        *["||news.test^$all,domain=b.test", "|http://news.test/x", "news.test$image", "adbanner"],
    ],
)
def test_adblock_rules_that_block_no_domain(kind, rule):
    text = f"||a.test^\n{rule}\n"
    assert dump_entries(text, "--kind", kind, allows_skipped=True) == ["a.test"]
    assert b"line 2: " + rule.encode() in build_list(text, "--kind", kind).err


@pytest.mark.parametrize("kind", ["domain", "mixed"])
@pytest.mark.parametrize(
    ("text", "matching", "other"),
    [
        (
            "||a.test^\n@@||good.a.test^\n||b.test^\n||b.test^$badfilter\n||c.test^$all\n"
            "||d.test^$document\n||e.test^$doc,popup\n||f.test/\n0.0.0.0 g.test\nh.test",
            ["a.test", "x.a.test", "c.test", "d.test", "e.test", "f.test", "g.test", "h.test"],
            ["good.a.test", "x.good.a.test", "b.test"],
        ),
        ("||b.test^$badfilter\n||b.test^\n||x.b.test^", ["x.b.test"], ["b.test"]),
        ("||b.test^$all\n||b.test^$badfilter", ["b.test"], []),
        ("||a.test^\n@@||x.a.test^\n@@||x.a.test^$badfilter", ["x.a.test"], []),
        ("||x.a.test^\n@@||a.test^\n||b.test^", ["b.test"], ["x.a.test"]),
        ("||x.a.test^$important\n||y.a.test^\n@@||a.test^", ["x.a.test"], ["y.a.test"]),
        ("||a.test^$important\n@@||x.a.test^$important", ["a.test"], ["x.a.test"]),
        ("||a.test^\n@@||a.test^$script\n@@||a.test/ads.js", ["a.test"], []),
        (
            "address=/a.test/\nserver=/ok.a.test/#\naddress=/x.ok.a.test/0.0.0.0",
            ["a.test", "x.ok.a.test"],
            ["ok.a.test"],
        ),
        (
            'server:\nlocal-zone: "a.test" always_nxdomain\nlocal-zone: "ok.a.test." transparent\n'
            '  local-data: "b.test A 0.0.0.0"',
            ["a.test", "b.test"],
            ["ok.a.test", "0.0.0.0", "server:"],
        ),
    ],
)
def test_rules_and_their_exceptions(kind, text, matching, other):
    assert_matches(text, ["--kind", kind], matching, other)


def test_exceptions_apply_only_to_their_own_feed():
    write("other", b"good.a.test\n")
    result = search(b"||a.test^\n@@||good.a.test^\n", b"good.a.test\n", "--kind=domain", "-fother")
    assert result.out == b"good.a.test\n"


def test_a_feed_of_exceptions_is_an_allowlist():
    write("allowed", b"! Title: allowed\n@@||good.a.test^\n")
    data = b"a.test\ngood.a.test\n"
    assert search(b"a.test\n", data, "--kind=domain", "--except=allowed").out == b"a.test\n"
    assert_error(grep("--kind=domain", "-f", "allowed", "data"), b"--except")


ZONES = {
    "transferred": f"; axfr\nrpz.example. 300 {SOA}\nrpz.example. 300 IN NS ns.example."
    "\nbad.test.rpz.example. 300 IN CNAME .\ngood.bad.test CNAME RPZ-PASSTHRU.\n"
    f"32.1.2.0.192.rpz-ip CNAME .\nrpz.example. 300 {SOA}",
    "relative": "$TTL 1h\n@ IN SOA ns.example. admin.example. (\n  1 ; serial\n  2 3 4 5 )\n"
    "  NS ns.example.\nbad.test CNAME *.\n*.bad.test CNAME *.\ngood.bad.test CNAME good.bad.test.\n"
    "24.0.2.0.192.rpz-ip IN 60 CNAME rpz-drop.",
    "dumped": f"$ORIGIN .\nRPZ.example\t{SOA}\n$ORIGIN test.rpz.example.\nbad\tA 203.0.113.1\n"
    "\tAAAA ::1\n$ORIGIN bad.test.rpz.example.\ngood CNAME rpz-passthru.\n"
    "$ORIGIN rpz-ip.rpz.example.\n32.1.2.0.192 CNAME .",
    "bare": "bad.test CNAME .\ngood.bad.test CNAME rpz-passthru.\n32.1.2.0.192.rpz-ip CNAME .",
}


@pytest.mark.parametrize("zone", ZONES)
def test_response_policy_zones(zone):
    other = ["good.bad.test", "rpz.example", "ns.example", "203.0.113.1", "serial 1"]
    assert_matches(ZONES[zone], ["--kind=domain"], ["bad.test"], [*other, "192.0.2.1"])
    assert_matches(ZONES[zone], ["--kind=mixed"], ["bad.test", "192.0.2.1"], other)
    assert_matches(ZONES[zone], ["--kind=ip"], ["192.0.2.1"], ["bad.test"])
    assert_error(grep("-f", "list", "data"), b"--kind")


def test_zone_precedence_and_triggers():
    zone = (
        "$TTL 60\na.test CNAME rpz-passthru.\nbad.a.test CNAME .\nb.test CNAME rpz-passthru.\n"
        "*.b.test CNAME .\n48.zz.1.db8.2001.rpz-ip CNAME .\n128.5.zz.1.db8.2001.rpz-ip CNAME "
        "rpz-passthru.\nns.c.test.rpz-nsdname CNAME .\n32.9.2.0.192.rpz-client-ip CNAME ."
    )
    matching = ["bad.a.test", "x.b.test", "2001:db8:1::9"]
    other = ["a.test", "2001:db8:1::5", "ns.c.test", "192.0.2.9"]
    assert_matches(zone, ["--kind=mixed"], matching, other)


@pytest.mark.parametrize("kind", ["ip", "mixed"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("198.51.100.0,198.51.100.127", ["198.51.100.0/25"]),
        ('"198.51.100.8","198.51.100.31","AU"', ["198.51.100.8-198.51.100.31\tAU"]),
        ("2001:db8::,2001:db8::ffff", ["2001:db8::/112"]),
        ("10.0.0.0,10.0.0.255\n10.1.0.3,10.1.0.9", ["10.0.0.0/24", "10.1.0.3-10.1.0.9"]),
        ("first,last,name\n10.0.0.0,10.0.0.3,x", ["10.0.0.0/30\tx"]),
        ("192.0.2.0 255.255.255.0", ["192.0.2.0/24"]),
        ("192.0.2.0 0.0.0.255", ["192.0.2.0/24"]),
        ("192.0.2.0 /25 x", ["192.0.2.0/25\tx"]),
        *(
            (f"192.0.2.16{dash}192.0.2.31", ["192.0.2.16/28"])
            for dash in [" – ", "–", " to ", "- "]
        ),
        ("5.5.5.5, 6.6.6.6", ["5.5.5.5", "6.6.6.6"]),
        ("192.0.2.0,192.0.2.7,192.0.2.9", ["192.0.2.0", "192.0.2.7", "192.0.2.9"]),
    ],
)
def test_address_ranges(kind, text, expected):
    assert dump_entries(text, "--kind", kind) == expected


def test_ambiguous_and_reversed_ranges_are_reported():
    assert b"line 1 is read as two addresses" in build_list("10.0.0.3,10.0.0.9", "--kind=ip").err
    assert_error(build_list("10.0.0.9 - 10.0.0.3", "--kind=ip"), b"line 1")


@pytest.mark.parametrize(
    ("text", "matching", "other"),
    [
        ("a.test, 192.0.2.2, b.test", ["a.test", "192.0.2.2", "b.test"], []),
        ("http://a.test/x, http://b.test/y", ["http://a.test/x", "http://b.test/y"], []),
        ("eve@a.test; mal@b.test", ["eve@a.test", "mal@b.test"], []),
        ("eve(at)mail(dot)test\nmal [at] b [.] test", ["eve@mail.test", "mal@b.test"], []),
        ("http://a.test/x,phishing", ["http://a.test/x"], ["phishing"]),
        ("http://a.test/x,1,2.html", ["http://a.test/x,1,2.html"], ["http://a.test/x"]),
        ("- a.test\n2. b.test\n• Domain: c.test\n<d.test>", [f"{n}.test" for n in "abcd"], []),
        ("d[.test]\nc [.] test", ["d.test", "c.test"], []),
        ("meet (at) noon", ["meet (at) noon"], ["meet@noon"]),
        ("192.0.2.9|8080", ["192.0.2.9"], ["8080"]),
        ("bad.test|192.0.2.9", ["bad.test", "192.0.2.9"], []),
        (f"invoice.exe|{SHA256}\nmy file|{MD5}", [SHA256, MD5], ["my file"]),
        (":".join(SHA1_PAIRS).upper(), [SHA1], []),
        (" ".join(SHA1_PAIRS), [SHA1], []),
        ("SHA1 Fingerprint=" + ":".join(SHA1_PAIRS), [SHA1], []),
        (
            f"\nAlgorithm       Hash      Path\n---------       ----      ----\n"
            f"SHA256          {SHA256.upper()}       C:\\a b.exe\n",
            [SHA256],
            ["Algorithm       Hash      Path"],
        ),
        ("url\nhttp://bad.test/a", ["http://bad.test/a"], ["curl/8"]),
        ("domain,reason\nbad.test,phishing", ["bad.test"], ["domain,reason", "phishing"]),
    ],
)
def test_pasted_indicators(text, matching, other):
    assert_matches(text, ["--kind=mixed"], matching, other)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("domain", ["a.test", "b.test", "c.test"]), ("ip", ["192.0.2.2", "192.0.2.9"])],
)
def test_a_kind_selects_among_listed_indicators(kind, expected):
    entries = dump_entries("a.test, 192.0.2.2, b.test\nc.test|192.0.2.9", "--kind", kind)
    assert [entry.split("\t")[0] for entry in entries] == expected


def test_composite_values_in_a_column():
    table = f"id,ioc\n1,192.0.2.9|8080\n2,bad.test|192.0.2.8\n3,a b.doc|{MD5}\n4,c [.] test\n"
    expected = ["192.0.2.9", "bad.test", "192.0.2.8", MD5, "c.test"]
    assert dump_entries(table, "--kind=mixed", "--column=ioc") == expected


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        (b"email,reason\nann@x.test,gdpr\n", b"--column"),
        (b'Erasures\n"Name";"Number"\n"Ann";17\n"Bo";18\n', b"--column"),
        (b"#\n192.0.2.7\t10\n192.0.2.8\t9\n", b"--kind ip"),
        (b"a.test # phishing\nb.test # malware\n", b"--kind domain"),
        (f"{MD5}  a.exe\n".encode(), b"--kind digest"),
        (b'"email"\n"ann@x.test"\n"bo@x.test"\n', b"--column"),
        (b"email,\nann@x.test,\nbo@x.test,\n", b"--column"),
        (b"ann@x.test,gdpr\nbo@x.test,ccpa\n", b"--column"),
        (b">probe 1\nACGTACGT\n", b"--kind dna"),
        (b"@r1\nACGT\n+\nIIII\n", b"--kind dna"),
        (b'{"email": "ann@x.test"}\n{"email": "bo@x.test"}\n', b"--column"),
    ],
)
def test_a_forgotten_option_is_named(text, remedy):
    result = search(text, text, "-v")
    assert_error(result, remedy)
    assert b"-F" in result.err and result.out == b""
    for option in ["-F", "-x", "--kind=text"]:
        assert search(text, text, option).out == text


@pytest.mark.parametrize(
    "text",
    [
        b"Doe, Jane\nRoe, Rick\n",
        b"192.0.2.7\n192.0.2.8\n",
        b'"to be"\n"or not"\n',
        b"> quoted\nreply\n",
        b"[error]\n{name}\n",
        b"192.0.2.7 - - GET /\n",
    ],
)
def test_plain_text_is_not_taken_for_a_feed(text):
    assert search(text, text) == Result(0, text)


def test_a_table_is_recognized_by_its_name():
    assert_error(grep("-f", write("names.csv", b"ann,x\nbo,y\n"), stdin=b""), b"--column")


def test_padded_entries_are_trimmed_with_one_warning():
    text, data = "id7 \n id8\nid9\xa0\nid10\u200b\n".encode(), b"id7,x\nid8,x\nid9,x\nid10,x\n"
    result = search(text, data)
    assert result.out == data
    assert result.err.count(b"\n") == 1 and b"4 entries" in result.err and b"-F" in result.err
    for option in ["-F", "--verbatim"]:
        assert search(text, data + b"id7 x\n", option) == Result(0, b"id7 x\n")
    assert grep("-e", "id7 ", "data").out == b"id7 x\n"


@pytest.mark.parametrize("entry", ["Müller", "Йошкар", "한국", "Việt\xa0Nam", "ガス"])
@pytest.mark.parametrize("list_form", ["NFC", "NFD"])
@pytest.mark.parametrize("template", ["{}\n", "id,name\n1,{}\n"])
def test_unicode_normal_forms(entry, list_form, template):
    forms = [entry, entry.replace("\xa0", " ")]
    lines = [unicodedata.normalize(form, text) for form in ["NFC", "NFD"] for text in forms]
    listed = unicodedata.normalize(list_form, entry)
    options = ["--column=name"] if "," in template else []
    assert_matches(template.format(listed), options, lines)
    assert grep("--tally", "-f", "list.riddle", "data").out.decode() == f"4\t{listed}\n"
    assert riddle("dump", "list.riddle").out.decode() == f"{listed}\n"
    assert set(grep("-F", *options, "-f", "list", "data").out.decode().splitlines()) == {listed}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (b"ant\r\n\r\nM\xfcller\r\n", []),
        (b"id,name\n1,ant\n2,M\xfcller\n", ["--column=name"]),
        (b"# caf\xe9\na.test\nM\xfcller\n", ["--kind=mixed"]),
    ],
)
def test_a_list_in_a_legacy_encoding(text, options):
    data = "Müller\n".encode()
    result = search(text, data, *options)
    assert_error(result, b"list:3: ")
    assert b"--list-encoding" in result.err and b"-F" in result.err
    assert_matches(text, [*options, "--list-encoding=windows-1252"], ["Müller"])
    assert grep("--list-encoding=utf-16le", "-f", "list.riddle", "data").out == data
    assert search(text, b"M\xfcller\n", *options, "-Fc").out == b"1\n"


def test_an_unknown_or_wrong_encoding():
    assert_error(search(b"ant\n", b"", "--list-encoding=no-such"), b"no-such")
    assert_error(search(b"M\xfcller\n", b"", "--list-encoding=ascii"), b"--list-encoding")


def test_case_and_words_do_not_depend_on_the_locale():
    assert grep("-i", "-e", "Müller", stdin="MÜLLER\n".encode()).status == 0
    assert grep("-w", "-e", "ber", stdin="über\n".encode()).status == 1
    assert grep("--verbatim", "-i", "-e", "Müller", stdin="MÜLLER\n".encode()).status == 1


@pytest.mark.parametrize(
    ("make_line", "options"),
    [
        (lambda n: f" é{n}" if n % 50_000 == 0 else f"entry number {n}", []),
        (lambda n: f"@@||x.h{n}.test^" if n % 999 == 0 else f"||h{n}.test^", ["--kind=domain"]),
        (lambda n: "?" if n % 40_000 == 0 else f"0.0.0.0 h{n}.test # {n % 7}", ["--kind=domain"]),
        (lambda n: f'{n},"a\n{n},b",{n % 7}', ["--column=2", "--label-column=3"]),
    ],
)
def test_threads_do_not_change_the_result(make_line, options):
    text = join_lines(make_line(number) for number in range(1, 130_000))
    results = []
    for threads in ["-j1", "-j4"]:
        messages = build_list(text, threads, *options).err
        results.append((messages, riddle("dump", "list.riddle").out))
    assert results[0] == results[1]
    assert results[0][1].count(b"\n") > 129_000


def test_the_line_of_an_error_after_many_chunks():
    text = b"entry number 1\r\nentry number 2\rentry number 3\n" * 50_000 + b"\xff\n"
    for threads in ["-j1", "-j4"]:
        assert_error(build_list(text, threads), b"list:150001: ")


def test_each_member_of_an_archive_is_a_feed():
    members = {"README.md": b"ant\n", "a/._x": b"\0", "a/x.txt": b"bee\n", "y.txt": b"cow\n"}
    assert dump_entries(make_zip(members)) == ["bee", "cow"]
    assert get_sources("bee")[0]["name"] == "x.txt"
    assert_error(build_list(make_tgz({"x.txt": b"bee\n\xff\n"})), b"list{x.txt}:2: ")
    assert_error(build_list(make_zip({"README": b"ant\n"})), b"has no list")
    assert_error(build_list(make_zip({"xl/workbook.xml": b"<a/>"})), b"save it as CSV")


def test_an_adblock_list_may_have_plain_entries():
    text = "||a.test^\nb[.]test  # phishing\nc.test:443\nd.test, e.test"
    expected = ["a.test", "b.test\tphishing", "c.test", "d.test", "e.test"]
    assert dump_entries(text, "--kind=domain") == expected
    assert dump_entries("10.0.0.0/8\n||a.test^", "--kind=mixed") == ["10.0.0.0/8", "a.test"]


@pytest.mark.parametrize(
    "text",
    [
        ">one first probe\r\nACGT\r\nacgn\r\n\r\n>two\r\nTTGA",
        "@one x\nACGTacgn\n+\n@IIIIIII\n@two\nTT\nGA\n+two\n>I\nII\n",
        "# probes\nACGTacgn one\nTTGA,two\n",
    ],
)
def test_sequences(text):
    assert dump_entries(text, "--kind=dna") == ["ACGTacgn\tone", "TTGA\ttwo"]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (">protein\nMKLVFE\n", ["--kind=dna"], b"list:2: expected DNA bases"),
        ("@one\nACGT\n+\nII", ["--kind=dna"], b"truncated"),
        ("keyword,comment\n*mimi*,tool\n", ["--kind=glob"], b"--column"),
        ('{"text": "to be"}\n', ["--kind=passage"], b"--column"),
        ("ACGT\n", ["--kmer=3"], b"--kmer needs --kind dna"),
        ("to be\n", ["--kind=passage", "--ngram=0"], b"from 1 to 256"),
    ],
)
def test_errors_in_lists_that_are_stored_as_written(text, options, cause):
    assert_error(build_list(text, *options), cause)


def test_globs_have_no_feed_syntax():
    text = "# keywords\n*a.test, b # c*\n#!*sh\n"
    assert dump_entries(text, "--kind=glob") == ["*a.test, b # c*", "#!*sh"]


def test_bloom_filters_keep_variants_and_reject_exceptions():
    assert build_list("Müller\n", "--bloom=1e-6").status == 0
    assert riddle("check", "list.riddle", "Mu\u0308ller").status == 0
    rules = "||a.test^\n@@||b.a.test^\n"
    assert_error(build_list(rules, "--kind=domain", "--bloom=1%"), b"leave out --bloom")


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("url", "http://a.test/x#top\tkit", ["a.test/x\tkit"]),
        ("url", "a.test/x,1.html\nb.test/y,phishing", ["a.test/x,1.html", "b.test/y\tphishing"]),
        (
            "url",
            'hxxps://a.test/x[.]php # kit\n"b.test/y", c.test/z',
            ["a.test/x.php\tkit", "b.test/y", "c.test/z"],
        ),
        (
            "email",
            '"Eve Doe" <eve@a.test>\nmailto:mal@b.test',
            ["eve@a.test\tEve Doe", "mal@b.test"],
        ),
        ("email", "email\neve@a.test; mal(at)b.test", ["eve@a.test", "mal@b.test"]),
    ],
)
def test_urls_and_email_addresses(kind, text, expected):
    for option in [f"--kind={kind}", "--kind=mixed"]:
        assert dump_entries(text, option) == expected
