"""Feeds that state their types (STIX, MISP, Zeek intel), and other JSON read by path."""

import json
import random

import pytest
from feeds import assert_matches, build_list, dump_entries, get_sources
from harness import assert_error, riddle, search, write

MD5 = "0cc175b9c0f1b6a831c399e269772661"
SHA256 = "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"
A, B, C = (f"domain-name:value = '{name}.test'" for name in "abc")


def make_indicator(pattern, number=0, **members):
    return {"type": "indicator", "id": f"indicator--{number}", "pattern": pattern, **members}


def make_bundle(*objects, **options):
    return json.dumps({"type": "bundle", "id": "bundle--1", "objects": objects}, **options)


@pytest.mark.parametrize(
    ("pattern", "expected", "is_skipped"),
    [
        (f"[{A}]", ["a.test"], False),
        (f"[{A} OR {B}] OR ([{C}])", ["a.test", "b.test", "c.test"], False),
        ("[ipv4-addr:value IN ('192.0.2.1','10.0.0.0/8')]", ["192.0.2.1", "10.0.0.0/8"], False),
        (f"[file:hashes.'SHA-256'='{SHA256}' OR file:hashes.MD5='{MD5}']", [SHA256, MD5], False),
        ("[url:value = 'http://a.test/it\\'s']", ["a.test/it's"], False),
        ("[email-message:from_ref.value = 'eve@a.test']", ["eve@a.test"], False),
        (
            "[network-traffic:dst_ref.type = 'ipv4-addr' AND "
            "network-traffic:dst_ref.value = '192.0.2.1']",
            ["192.0.2.1"],
            False,
        ),
        (f"[{A} OR {B} AND {C}]", ["a.test"], True),
        (f"[{A} OR process:name = 'sh']", ["a.test"], True),
        (f"[({A} OR {B}) AND {C}]", [], True),
        (f"[{A}] AND [{B}]", [], True),
        (f"[{A}] OR [{B}] FOLLOWEDBY [{C}]", [], True),
        (f"[{A}] REPEATS 5 TIMES", [], True),
        *((f"[domain-name:value {test} 'a.test']", [], True) for test in ["!=", "NOT =", "LIKE"]),
        (f"[file:hashes.'SHA3-256' = '{SHA256}']", [], True),
        ("[file:name = 'a.test']", [], True),
        (f"[{A}", [], True),
        ("(" * 10_000 + f"[{A}]" + ")" * 10_000, [], True),
    ],
    ids=range(20),
)
def test_stix_patterns(pattern, expected, is_skipped):
    bundle = make_bundle(make_indicator("[domain-name:value='z.test']"), make_indicator(pattern, 1))
    assert dump_entries(bundle, allows_skipped=True) == ["z.test", *expected]
    assert (b"skipped 1 indicator " in build_list(bundle).err) == is_skipped


@pytest.mark.parametrize("options", [{}, {"indent": 1, "sort_keys": True}])
def test_stix_names_and_validity(options):
    relationship = {"source_ref": "indicator--1", "target_ref": "malware--1"}
    bundle = make_bundle(
        {"type": "relationship", "id": "relationship--1", "relationship_type": "indicates"}
        | relationship,
        make_indicator(f"[{A}]", 1, valid_until="2999-01-01T00:00:00Z"),
        make_indicator(f"[{B}]", 2, name="Café"),
        make_indicator(f"[{C}]", 3),
        make_indicator(f"[{C}]", 3, revoked=True),
        make_indicator(f"[{C}]", 4, valid_until="2020-01-01T00:00:00.000Z"),
        make_indicator(f"[{C}]", 5, pattern_type="yara"),
        {"type": "domain-name", "id": "domain-name--1", "value": "d.test"},
        {"type": "malware", "id": "malware--1", "name": "Pegasus"},
        **options,
    )
    assert dump_entries(bundle, allows_skipped=True) == ["a.test\tPegasus", "b.test\tCafé"]
    assert b"skipped 4 indicators" in build_list(bundle).err
    assert_matches(bundle, [], ["x.a.test"], ["nota.test", "c.test", "d.test"])


def make_attribute(attribute_type, value, **members):
    return {"type": attribute_type, "value": value, "to_ids": True, **members}


EVENT = {
    "Attribute": [
        make_attribute("domain|ip", "a.test|192.0.2.1", comment="C2"),
        make_attribute("ip-dst|port", "192.0.2.2|443", to_ids="1"),
        make_attribute("filename|md5", f"a|b.exe|{MD5}"),
        make_attribute("domain", "context.test", to_ids=False),
        make_attribute("domain", "deleted.test", deleted=True),
        make_attribute("mutex", "mutex.test"),
    ],
    "Object": [{"Attribute": [make_attribute("sha256", SHA256)]}],
    "RelatedEvent": [{"Event": {"Attribute": [make_attribute("domain", "related.test")]}}],
    "info": "Campaign",
}


@pytest.mark.parametrize(
    "document", [{"Event": EVENT}, {"response": [{"Event": EVENT}]}, [{"Event": EVENT}], EVENT]
)
def test_misp_events(document):
    text = json.dumps(document, indent=1)
    expected = ["a.test", "192.0.2.1", "192.0.2.2", MD5, SHA256]
    assert dump_entries(text, allows_skipped=True) == [f"{entry}\tCampaign" for entry in expected]
    assert get_sources("a.test")[0]["attributes"]["comment"] == "C2"
    line_number = text[: text.index("mutex.test")].count("\n") + 1
    assert f"line {line_number}: mutex.test".encode() in build_list(text).err
    assert len(dump_entries(text, "--kind=ip", allows_skipped=True)) == 2


def test_misp_uri_with_a_host_is_a_url():
    attribute = {"type": "uri", "value": "http://a.test/x", "to_ids": True}
    text = json.dumps({"Event": {"info": "Campaign", "Attribute": [attribute]}})
    assert dump_entries(text) == ["a.test/x\tCampaign"]


def make_warninglist(match_type, *values):
    return json.dumps({"list": values, "name": "Known good", "type": match_type}).encode()


@pytest.mark.parametrize(
    ("match_type", "value", "suppressed"),
    [
        ("hostname", "good.a.test", [b"good.a.test", b"x.good.a.test"]),
        ("string", "good.a.test", [b"good.a.test"]),
        ("cidr", "10.0.0.0/24", [b"10.0.0.1"]),
    ],
)
def test_warninglists_as_exceptions(match_type, value, suppressed):
    lines = [b"a.test", b"good.a.test", b"x.good.a.test", b"10.0.0.1", b"10.0.1.1"]
    write("allowed", make_warninglist(match_type, value))
    result = search(b"a.test\n10.0.0.0/8\n", b"\n".join(lines), "--kind=mixed", "--except=allowed")
    assert result.out.splitlines() == [line for line in lines if line not in suppressed]


@pytest.mark.parametrize("value", ["A.test", "http://a.test/"])
def test_string_warninglist_hides_no_subdomain(value):
    write("allowed", make_warninglist("string", value))
    options = ["--kind=mixed", "--except=allowed"]
    result = search(b"a.test\n", b"http://a.test/\nhttp://x.a.test/\n", *options)
    assert result.out == b"http://x.a.test/\n"
    assert riddle("check", *options, "list", "x.a.test").status == 0
    assert riddle("build", *options, "list", "-o", "compiled").status == 0
    assert riddle("check", "compiled", "x.a.test").status == 0


def test_substring_warninglist_suppresses_what_contains_a_name():
    write("allowed", make_warninglist("substring", "a.test"))
    entries = b"x.a.test\nhttp://a.test/kit\nb.test\n"
    assert search(entries, entries, "--kind=mixed", "--except=allowed").out == b"b.test\n"


def test_warninglists_as_lists():
    assert_matches(make_warninglist("hostname", "a.test"), [], ["x.a.test"], ["nota.test"])
    assert_matches(make_warninglist("string", "a.test"), [], ["A.test"], ["x.a.test"])
    assert_matches(make_warninglist("substring", "a.test"), [], ["nota.tester"])
    assert_error(build_list(make_warninglist("regex", "a.*")), b'type "regex"')


def test_zeek_intel():
    rows = [
        "#fields\tindicator\tindicator_type\tmeta.source\tmeta.desc",
        "a.test\tIntel::DOMAIN\tfeed\tC2",
        "10.0.0.0/8\tIntel::SUBNET\tfeed\t-",
        f"{MD5}\tIntel::FILE_HASH\tfeed\tdropper",
        "b.test/kit\tIntel::URL\tfeed\tkit",
        "evil.exe\tIntel::FILE_NAME\tfeed\t-",
    ]
    text = "\r\n".join(rows)
    matching = ["x.a.test", "10.1.1.1", MD5, "http://b.test/kit"]
    assert_matches(text, [], matching, ["b.test", "evil.exe"])
    assert b"skipped 1 indicator" in build_list(text).err
    assert [get_sources(key)[0]["label"] for key in ["a.test", "10.0.0.1"]] == ["C2", "feed"]


@pytest.mark.parametrize(
    ("text", "column", "label_column", "expected"),
    [
        ('["a", "b"]', ".", None, ["a", "b"]),
        (
            '{"u": {"id": 17}, "n": "x"}\n\n{"n": "y", "u": {"id": "b"}}',
            "u.id",
            "n",
            ["17\tx", "b\ty"],
        ),
        (
            '{"id.orig_h": "a"}\n{"id": {"orig_h": "b"}}\n{"id": null}',
            "id.orig_h",
            None,
            ["a", "b"],
        ),
        (
            '{"d": [{"v": ["a", "b"], "t": ["x", "y"]}, {"v": "c"}]}',
            ".d[].v",
            "d.t",
            ["a\tx, y", "b\tx, y", "c"],
        ),
        ('{"d": [{"v": "a"}], "feed": {"name": "x"}}', "d.v", "feed.name", ["a\tx"]),
        (
            '{"1": [{"v": "a", "t": "x"}], "2": [{"v": "b", "t": "y"}]}',
            "*.v",
            "*.t",
            ["a\tx", "b\ty"],
        ),
    ],
)
def test_json_paths(text, column, label_column, expected):
    options = ["--label-column", label_column] if label_column else []
    assert dump_entries(text, "--column", column, *options) == expected


@pytest.mark.parametrize("seed", range(4))
def test_strings_as_python_writes_them(seed):
    rng = random.Random(seed)
    alphabet = ["a", "/", '"', "\\", "\t", "é", "語", "😀", "x" * 17]
    values = [f"{n}{''.join(rng.choices(alphabet, k=rng.randrange(9)))}." for n in range(200)]
    text = "\n".join(json.dumps({"é": value}, ensure_ascii=seed % 2) for value in values)
    assert build_list(text, "--column=é").status == 0
    dumped = riddle("dump", "--json", "list.riddle").out.splitlines()
    assert [json.loads(line)["entry"] for line in dumped] == values


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ('{"a": 1}\n{"a": 2}\n{"a": 3,}\n', ["--column=a"], b"list:3: malformed JSON"),
        ('{"type": "bundle",\n"objects": [\n{"a" 1}]}', [], b"list:3: malformed JSON"),
        ('{"Event": {\n"Attribute": [', [], b"list:2: malformed JSON"),
        ('{"list": ["a",\n"b\n], "type": "string"}', [], b"list:2: malformed JSON"),
        ('{"a": ' + "[" * 600 + "]" * 600 + "}", ["--column=a"], b"more than 512 deep"),
        ('{"a": 1}', ["--column=b"], b'no JSON value has the path "b"'),
        ('{"a": 1}', ["--column=a", "--label-column=b"], b'no JSON value has the path "b"'),
        ('{"a": {"b": 1}}', ["--column=a"], b"an object, not a value"),
        ('{"error": "quota"}', ["--kind=mixed"], b"--column"),
        ('{"list": ["a"]}', [], b"--column"),
    ],
    ids=range(10),
)
def test_json_errors(text, options, cause):
    assert_error(build_list(text, *options), cause)


def test_pasted_json_is_never_read_as_text():
    bundle = make_bundle(make_indicator(f"[{A}]"))
    assert dump_entries(f"// exported today\n{bundle}") == ["a.test"]
    assert_error(build_list(f"```json\n{bundle}\n```\n"), b"list:3: malformed JSON")
