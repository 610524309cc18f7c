"""grep --field on CSV, TSV and JSON Lines, against Python's csv and json."""

import csv
import gzip
import io
import json
import random
import select

import pytest
from harness import Result, assert_error, grep, riddle, search, start_grep, write

KERNELS = sorted({"portable", riddle("--version").out.decode().split()[-1]})
PIECES = ["ann", "bo", "x", "é", "中", "😀", " ", '"', '"', ",", ";", "\t", "\n", "\r\n", "\\", "/"]
PIECES += ["{", "}", "[", ":", "#", "|"]
ENTRIES = ["ann", "éx", 'x"', "\\/", "😀,", "bo;"]
LIST = "\n".join(ENTRIES).encode()
PEOPLE = b"""id,email,note
1,ann@x.test,hi
2,jo.ann@x.test,hi
3,ann@x.test.au,hi
4,bo@y.test,"ask ann@x.test"
5,ann@x.test,"one
two"
"""


def make_text(rng):
    length = rng.choice([0, 1, 1, 2, 3, 6, 20]) if rng.randrange(1000) else 9000
    return "".join(rng.choices(PIECES, k=length))


def format_row(row, **dialect):
    output = io.StringIO()
    # Python quotes only the line breaks that are in the terminator.
    csv.writer(output, **dialect | {"lineterminator": "\r\n"}).writerow(row)
    return output.getvalue()[:-2] + dialect["lineterminator"]


def parse_objects(result):
    return [json.loads(line) for line in result.out.split(b"\n")[:-1]]


def check_against_oracle(header, records, field_options, env):
    """`records` are pairs of a record's text and the values of its searched fields."""
    data = (header + "".join(text for text, _ in records)).encode()
    write("data", data)
    arguments = ["-Ff", write("list", LIST), *field_options]

    def select_records(is_selected):
        return (header + "".join(text for text, values in records if is_selected(values))).encode()

    def contains_entry(values):
        return any(entry in value for value in values for entry in ENTRIES)

    expected = select_records(contains_entry)
    assert grep(*arguments, "-j1", "data", env=env) == Result(0, expected)
    assert grep(*arguments, "-j3", stdin=gzip.compress(data, 1), env=env) == Result(0, expected)
    expected = select_records(lambda values: not contains_entry(values))
    assert grep(*arguments, "-v", "-j3", "data", env=env) == Result(0, expected)
    count = sum(any(value in ENTRIES for value in values) for _, values in records)
    assert grep(*arguments, "--verbatim", "-xc", "-j3", "data", env=env).out == b"%d\n" % count

    expected_matches, line_number = [], 1 + header.count("\n")
    for text, values in records:
        for value in values:
            expected_matches += [(line_number, e) for e in ENTRIES for _ in range(value.count(e))]
        line_number += text.count("\n")
    found = parse_objects(grep(*arguments, "--json", "-j3", "data", env=env))
    assert sorted((o["line_number"], o["text"]) for o in found) == sorted(expected_matches)
    assert all(data.startswith(b"ann", o["offset"]) for o in found if o["text"] == "ann")


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    ("delimiter", "terminator", "quoting"),
    [
        (",", "\n", csv.QUOTE_MINIMAL),
        (";", "\r\n", csv.QUOTE_ALL),
        ("\t", "\n", csv.QUOTE_MINIMAL),
        ("|", "\r\n", csv.QUOTE_MINIMAL),
    ],
)
def test_tables_agree_with_python(kernel, delimiter, terminator, quoting):
    rng = random.Random(delimiter)
    dialect = {"delimiter": delimiter, "lineterminator": terminator, "quoting": quoting}
    rows = [[str(number), *(make_text(rng) for _ in range(3))] for number in range(12_000)]
    records = [(format_row(row, **dialect), [row[1], row[3]]) for row in rows]
    header = format_row(["id", "name", "note", "last"], **dialect)
    options = ["--field=last", "--field=2"]
    check_against_oracle(header, records, options, {"RIDDLE_KERNEL": kernel})


def make_json_value(rng, depth):
    kind = rng.randrange(8 if depth < 3 else 5)
    if kind < 5:
        return make_text(rng) if kind < 4 else rng.choice([None, True, -1.5e-7, 12])
    if kind == 5:
        return [make_json_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    keys = rng.sample(["user", "email", "user.email", "xemail", "l", "", 'a"email', "né"], 3)
    return {key: make_json_value(rng, depth + 1) for key in keys[: rng.randrange(4)]}


def find_values(value, path):
    """The scalars at `path`, or below `value` if that is None."""
    if isinstance(value, list):
        return [found for element in value for found in find_values(element, path)]
    if not isinstance(value, dict):
        return [value] if path is None and isinstance(value, str) else []
    values = []
    for key, member in value.items():
        if path is None or key == path:
            values += find_values(member, None)
        elif path.startswith(f"{key}."):
            values += find_values(member, path[len(key) + 1 :])
    return values


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": "), (" ,\t", " :  ")])
def test_json_lines_agree_with_python(kernel, separators):
    rng = random.Random(separators[0])
    records = []
    for _ in range(6000):
        keys = rng.sample(["user", "user.email", "email", "id", "user"], 3)
        value = {key: make_json_value(rng, 0) for key in keys}
        text = json.dumps(value, separators=separators, ensure_ascii=rng.random() < 0.5)
        if rng.random() < 0.05:
            text = text.replace('"email"', '"em\\u0061il"').replace("/", "\\/")
        records.append((text + rng.choice(["\n", "\r\n"]), find_values(value, "user.email")))
    check_against_oracle("", records, ["--field=user.email"], {"RIDDLE_KERNEL": kernel})


def test_an_erasure_keeps_the_other_rows():
    lines = PEOPLE.splitlines(keepends=True)
    result = search(b"ann@x.test\n", PEOPLE, "-vx", "--field=email")
    assert result == Result(0, lines[0] + b"".join(lines[2:5]))


def test_the_header_is_printed_but_not_searched_or_counted():
    assert search(b"email\n", PEOPLE, "--field=email") == Result(1, b"id,email,note\n")
    assert search(b"email\n", PEOPLE, "--field=2", "-vc") == Result(0, b"5\n")
    assert search(b"email\n", PEOPLE, "--field=2", "--no-header", "-c") == Result(0, b"1\n")


def test_a_table_without_a_header():
    data = b"17,ann,x\n18,flat 17,y\n170,bo,17\n"
    assert search(b"17\n", data, "-x", "--field=1", "--no-header") == Result(0, b"17,ann,x\n")
    assert_error(search(b"17\n", data, "-x", "--field=1"), b"--no-header")


def test_json_escapes_are_decoded():
    lines = [rb'{"text":"hi\nbad"}', rb'{"text":"Jos\u00e9"}', rb'{"text":"http:\/\/a.test\/x"}']
    data = b"\n".join([*lines, b'{"id":"bad","text":"ok"}'])
    entries = "bad\nJosé\nhttp://a.test/x\n".encode()
    assert search(entries, data, "-Fw", "--field=text").out.splitlines() == lines
    assert search(entries, data, "-Fo", "--field=text").out == entries
    colored = search(entries, data, "-F", "--color=always", "--field=text").out
    assert b"\x1b[KJos\\u00e9\x1b[m" in colored


@pytest.mark.parametrize(
    "table",
    [
        b"id,email\r\n1,ann\r\n2,bo\r\n",
        b"id,email\r1,ann\r2,bo",
        b"\xef\xbb\xbfid;EMAIL\n\n1;ann\n \n2;bo\n\n",
        b"Customers,\n,\nid,email\n1,ann\n2,bo\n",
        b"Exported today\n\nid\temail\n1\tann\n2\tbo\n# 2 rows\n",
        b"sep=;\nid;email\n1;ann;;\n2;bo\n",
        b'id, email\n1, ann\n2, "bo"\n',
        b'id,email,size\n1,ann,5" disk\n2,bo\n',
        "id,email\n1,ann\n2,bo\n".encode("utf-16"),
    ],
)
@pytest.mark.parametrize("field", ["--field=email", "--field=2"])
def test_tables_as_they_are_saved(table, field):
    assert search(b"ann\nbo\n", table, "-xc", field) == Result(0, b"2\n")
    assert search(b"ann\n", table, "-vxc", field) == Result(0, b"1\n")


def test_zeek_logs():
    header = (
        b"#separator \\x09\n#fields\tid.orig_h\tquery\tanswers\n#types\taddr\tstring\tset[addr]\n"
    )
    rows = [b'10.0.0.1\t"a\\x09b\t-\n', b"10.0.0.2\t-\t192.0.2.7,192.0.2.9\n"]
    log = header + b"".join(rows) + b"#close\tnow\n"
    assert search(b"192.0.2.9\n", log, "-x", "--field=answers").out == header + rows[1]
    assert search(b'"a\tb\n-\n', log, "-Fx", "--field=query").out == header + rows[0]
    assert search(b"10.0.0.0/8\n", log * 2, "--kind=ip", "-c", "--field=id.orig_h").out == b"4\n"
    changed = log + log.replace(b"query\tanswers", b"answers\tquery")
    assert_error(search(b"x\n", changed, "--field=query"), b"data:8: a second")


@pytest.mark.parametrize(
    "data",
    [
        b"uri,host\n/kit,bad.test\n/x,bad.test\n",
        b'{"uri":"\\/kit","host":"bad.test"}\n{"uri":"/"}\n',
    ],
)
def test_concatenated_fields(data):
    [found] = parse_objects(search(b"test/kit\n", data, "-F", "--json", "--field=host+uri"))
    assert (found["text"], found["field"]) == ("test/kit", "host+uri")
    assert search(b"bad.test/kit\n", data, "-Fxc", "--field=host+uri").out == b"1\n"


def test_a_format_alone_searches_every_value():
    data = b'{"bad":1}\n{"a":[{"b":"b\\u0061d"}]}\n'
    assert search(b"bad\n", data, "--format=jsonl", "-n").out == b'2:{"a":[{"b":"b\\u0061d"}]}\n'
    assert search(b"two\n", PEOPLE, "--format=csv", "-c").out == b"1\n"


def test_context_limits_and_tallies_count_records():
    options = ["--field=email", "-x"]
    result = search(b"bo@y.test\n", PEOPLE, *options, "-nA1")
    assert result.out.endswith(b'5:4,bo@y.test,"ask ann@x.test"\n6-5,ann@x.test,"one\ntwo"\n')
    assert search(b"ann@x.test\n", PEOPLE, *options, "-m1").out.count(b"\n") == 2
    assert search(b"ann@x.test\n", PEOPLE, *options, "--tally").out == b"2\tann@x.test\n"


def test_each_file_is_read_by_its_own_header():
    files = [write("a", b"id,name\n1,ann\n"), write("b", b"id,name\n2,ann\n")]
    assert grep("--field=name", "ann", *files) == Result(0, b"id,name\n1,ann\n2,ann\n")
    result = grep("--field=name", "ann", "a", write("c", b"name,id\nann,3\nbo,ann\n"))
    assert result.out == b"id,name\n1,ann\nname,id\nann,3\n"
    assert b"c: warning: the columns differ" in result.err


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"id,mail\n1,ann\n", b'data: no column "email"; the columns are id, mail'),
        (b'{"mail":"ann"}\n', b'no record has the field "email"'),
        (b'[{"email":"ann"}]\n', b"--format"),
        (b'id,email\n1,"a\nb"\n2,"ann\n3,bo\n', b"data:4: a quote is not closed"),
        (b"id,email\n1,a\n2,a\nAcme, Inc,ann\n", b"data:4: the record has 3 fields"),
        (b"id,email\n1,a\n2,a\nann\n", b"data:4: the record has 1 field"),
        (b'{\n  "email": "ann"\n}\n', b"data:1: invalid JSON"),
    ],
)
def test_what_cannot_be_searched_is_an_error(data, cause):
    assert_error(search(b"ann\n", data, "--field=email"), cause)


@pytest.mark.parametrize(
    "line",
    [
        *[
            b'{"a":"b',
            b'{"a":[1}',
            b'{"a":1',
            b'{"a":1}}',
            b'{"a":1}{"a":2}',
            b'{"a":1},2',
            b"text",
        ],
        *[b'{"a":1,}', b'{"a" 1}', b'{"a":1 "b":2}', b"{a:1}", b'{"a":}', b"{1}"],
        *[b'{"email":"\\q"}', b'{"email":tru}', b",1", b"{'email':'ann'}"],
    ],
)
def test_malformed_json_names_its_line(line):
    good = b'{"email":"ann"}\n'
    result = search(b"ann\n", good * 9 + line + b"\n" + good, "--field=email")
    assert_error(result, b"data:10: invalid JSON")
    assert result.out == good * 9


def test_a_late_error_is_the_same_on_any_number_of_threads():
    data = b"id,email\n" + b'1,"an\nann"\n' * 200_000 + b"2,ann,extra\n" + b"3,ann\n" * 200_000
    expected = search(b"ann\n", data, "--field=email", "-j1")
    assert_error(expected, b"data:400002: ")
    assert search(b"ann\n", data, "--field=email", "-j3") == expected


def test_a_table_arrives_byte_by_byte():
    with start_grep("--field=note", "two") as process:
        for byte in PEOPLE:
            process.stdin.write(bytes([byte]))
        output = b""
        while not output.endswith(b'two"\n'):
            assert select.select([process.stdout], [], [], 60)[0]
            received = process.stdout.read(100)
            assert received
            output += received
        assert output == b'id,email,note\n5,ann@x.test,"one\ntwo"\n'
