"""riddle join and riddle replace, against Python's csv, json and re."""

import csv
import gzip
import io
import json
import random
import re
from pathlib import Path

import pytest
from harness import assert_error, riddle, write

CUSTOMERS = (
    b"id,email,note\n1,ann@x.test,hi\n2,jo.ann@x.test,hi\n3,ann@x.test.au,hi\n"
    b'4,bo@y.test,"ask ann@x.test"\n5,ann@x.test,"one\ntwo"\n'
)
LABELED = ["--column=key", "--label-column=tag"]
FRAGMENTS = ["ann", "bo", "sun", "sunset", " ", ",", ";", '"', "\n", "\t", "\\", "é", "😀", "17"]


def join(entries, data, *options):
    return riddle("join", "-f", write("list", entries), *options, write("data", data))


def replace(entries, data, *options):
    return riddle("replace", "-f", write("list", entries), *options, write("data", data))


def format_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode()


def parse_csv(data, **dialect):
    return list(csv.reader(io.StringIO(data.decode(), newline=""), strict=True, **dialect))


def make_text(generator):
    return "".join(generator.choices(FRAGMENTS, k=generator.randrange(5)))


def test_anti_join_erases_whole_records():
    result = join(b"ann@x.test\n", CUSTOMERS, "-v", "--field=email")
    assert (result.status, [row[0] for row in parse_csv(result.out)]) == (0, ["id", "2", "3", "4"])


def test_semi_join_prints_records_byte_for_byte():
    expected = b'id,email,note\n1,ann@x.test,hi\n5,ann@x.test,"one\ntwo"\n'
    assert join(b"ann@x.test\n", CUSTOMERS, "--field=email").out == expected
    unmatched = join(b"nobody\n", CUSTOMERS, "--field=email")
    assert (unmatched.status, unmatched.out) == (1, b"id,email,note\n")
    data = b"17,ann,x\n18,flat 17,y\n170,bo,17\n"
    assert join(b"17\n", data, "--no-header", "--field=1").out == b"17,ann,x\n"


def test_longest_prefix_and_suffix():
    networks = b"net,owner,tier\n10.0.0.0/8,corp,1\n10.1.0.0/16,lab,\n"
    options = ["--kind=ip", "--column=net", "--label-column=owner", "--label-column=tier"]
    result = join(
        networks, b"ip\n10.1.2.3\n10.2.0.1\n192.0.2.1\n", *options, "--field=ip", "--left"
    )
    assert result.out == b"ip,owner,tier\n10.1.2.3,lab,\n10.2.0.1,corp,1\n192.0.2.1,,\n"
    data = b'{"dns":{"q":"a.c2.bad.test"}}\n{"dns":{"q":"notbad.test"}}\n'
    result = join(
        b"bad.test # wide\nc2.bad.test # narrow\n", data, "--kind=domain", "--field=dns.q"
    )
    assert result.out == b'{"dns":{"q":"a.c2.bad.test"},"label":"narrow"}\n'


def test_compiled_list_keeps_its_column_names():
    write("pairs.csv", b"key,tag,score\na,first,9\n")
    assert riddle("build", *LABELED, "--label-column=score", "pairs.csv", "-o", "l").status == 0
    result = riddle("join", "-f", "l", "--field=k", stdin=b"k,v\na,1\n")
    assert result.out == b"k,v,tag,score\na,1,first,9\n"


@pytest.mark.parametrize(
    ("label", "is_formula"),
    [
        ("=1+1", True),
        ("+cmd|' /C calc'!A0", True),
        ("-2+3+cmd", True),
        ("@SUM(A1)", True),
        ("-5", False),
        ("-1.5e-3", False),
        ("+1 (555) 010-0199", False),
        ("@ann_b", False),
    ],
)
def test_formulas_are_neutralized(label, is_formula):
    entries = format_csv([["key", "tag"], ["a", label]])
    result = join(entries, b"k,v\na,=1\n", *LABELED, "--field=k")
    assert parse_csv(result.out)[1] == ["a", "=1", "'" * is_formula + label]


def test_appended_names_never_shadow_existing_ones():
    entries = b"key,tag\na,new\n"
    assert join(entries, b"k,tag\na,old\n", *LABELED, "--field=k").out.startswith(
        b"k,tag,tag_right\n"
    )
    data = b'{"k":"a","tag":"old"}\n{"k":"a","x":{"tag":1},"y":"tag"} \r\n'
    assert join(entries, data, *LABELED, "--field=k").out == (
        b'{"k":"a","tag":"old","tag_right":"new"}\n'
        b'{"k":"a","x":{"tag":1},"y":"tag","tag":"new"} \r\n'
    )


def test_quoted_column_names_are_compared_by_value():
    header = b'k,"x,tag,y","a ""b"""'
    options = [*LABELED, "--label-column=3", "--field=k"]
    result = join(b'key,tag,"a ""b"""\na,new,1\n', header + b"\na,2,3\n", *options)
    assert parse_csv(result.out)[0] == ["k", "x,tag,y", 'a "b"', "tag", 'a "b"_right']


def test_join_names_a_corrupt_list():
    write("pairs.csv", b"key,tag\n" + b"".join(b"key%d,tag%d\n" % (i, i) for i in range(1000)))
    assert riddle("build", *LABELED, "pairs.csv", "-o", "whole").status == 0
    whole = Path("whole").read_bytes()
    result = join(whole.replace(b"tag500", b"tag50X"), b"k,v\nkey500,1\n", "--field=k")
    assert_error(result, b"list: the compiled list is corrupt")


def test_appended_cells_are_under_their_names_in_ragged_rows():
    data = b'k,x,y\na\na,1\na,1,"2,"\na,1,2,,\r\n'
    assert join(b"key,tag\na,t\n", data, *LABELED, "--field=k").out == (
        b'k,x,y,tag\na,,,t\na,1,,t\na,1,"2,",t\na,1,2,t\r\n'
    )


def test_spreadsheet_export_keeps_its_form():
    data = b'\xef\xbb\xbfCustomers;;\r\n\r\nid;k;n\r\n1;a;"x;y"\r\n2;b;z\r\n'
    result = join(b"key,tag\na,p;q\n", data, *LABELED, "--field=k")
    assert result.out == b'\xef\xbb\xbfCustomers;;\r\n\r\nid;k;n;tag\r\n1;a;"x;y";"p;q"\r\n'


def test_zeek_log_gains_a_field_and_a_type():
    data = b"#separator \\x09\n#fields\tts\tquery\n#types\ttime\tstring\n1.5\ta\n2.5\tb\n"
    assert join(b'key,tag\na,"x\ty"\n', data, *LABELED, "--field=query", "--left").out == (
        b"#separator \\x09\n#fields\tts\tquery\ttag\n#types\ttime\tstring\tstring\n"
        b"1.5\ta\tx\\x09y\n2.5\tb\t-\n"
    )


def test_several_files_share_a_header_only_if_it_is_equal():
    write("1.csv", b"k,v\na,1\n"), write("2.csv", b"k,v\na,2\n"), write("3.csv", b"v,k\n3,a\n")
    assert riddle("join", "-ea", "--field=k", "1.csv", "2.csv").out == b"k,v\na,1\na,2\n"
    assert riddle("join", "-ea", "--field=k", "1.csv", "3.csv").out != b"k,v\na,1\n3,a\n"


def test_join_errors():
    assert_error(join(b"a\n", CUSTOMERS), b"--field")
    assert_error(join(b"a\n", CUSTOMERS, "--field=mail"), b"id, email, note")
    assert_error(join(b"a\n", CUSTOMERS, "--field=id", "-v", "--left"), b"--left")
    assert_error(join(b"a\n", b'k,v\na,"open\n', "--field=k", "-v"), b"data:2")


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_random_join_equals_a_dictionary(delimiter):
    generator = random.Random(1)
    labels = {f"k{number},é": f'l"{number}, x' for number in range(0, 3000, 3)}
    rows = [[make_text(generator), f"k{generator.randrange(3000)},é"] for _ in range(60000)]
    entries = format_csv([["key", "tag"], *labels.items()])
    data = format_csv([["note", "k"], *rows], delimiter=delimiter)
    for option, expected in [
        ("-j2", [[*row, labels[row[1]]] for row in rows if row[1] in labels]),
        ("--left", [[*row, labels.get(row[1], "")] for row in rows]),
        ("-v", [row for row in rows if row[1] not in labels]),
    ]:
        result = join(entries, data, *LABELED, "--field=k", option)
        assert parse_csv(result.out, delimiter=delimiter)[1:] == expected


def test_replacement_is_never_searched_again():
    result = replace(b"sun,X sunset\nsunset,Y\n", b"sunset sun")
    assert (result.status, result.out) == (0, b"Y X sunset")


def test_other_bytes_are_unchanged():
    data = b"\xef\xbb\xbfa\r\n\xff\0Jos\xc3\xa9 Jos\xc3\xa9s\rb"
    expected = b"\xef\xbb\xbfa\r\n\xff\0**** Jos\xc3\xa9s\rb"
    assert replace("JOSÉ\n".encode(), data, "-iw", "--mask").out == expected
    assert replace(b"absent\n", gzip.compress(data), "--with=").out == data
    assert replace(b"absent\n", data, "--mask").status == 0


def test_missing_replacement_is_an_error_before_any_output():
    result = replace(b"key,tag\nsun,X\nmoon,\n", b"sun\n", *LABELED)
    assert_error(result, b"'moon' has no replacement")
    assert result.out == b""
    assert_error(riddle("replace", "-e", "", "--mask"), b"empty")
    assert_error(riddle("replace", "-ea", "--mask", "--with=b"), b"--with")


def test_fields_stay_valid():
    assert (
        replace(b"17\n", b"a,b\n17,17\n", "--field=b", '--with=x,"y"').out == b'a,b\n17,"x,""y"""\n'
    )
    assert replace(b"17\n", b'a,b\n1,"17"\n', "--field=b", "--with==1").out == b'a,b\n1,"\'=1"\n'
    data = b'{"n":17,"s":"\\u00e9\\/17","t":17}\n'
    assert replace(b"17\n", data, "--field=n", "--field=s", "--mask").out == (
        b'{"n":"**","s":"\\u00e9\\/**","t":17}\n'
    )
    assert replace(b"17\n", data, "--field=n", "--with=0").out.startswith(b'{"n":0,')


def test_random_replacement_equals_a_regular_expression():
    generator = random.Random(2)
    pairs = {"sun": 'a"b', "sunset": "c,d", "é😀": "e\\f", "ann,": "g", '"bo': "h"}
    pattern = re.compile("|".join(map(re.escape, sorted(pairs, key=len, reverse=True))))
    entries = format_csv([["key", "tag"], *pairs.items()])
    rows = [[make_text(generator), make_text(generator)] for _ in range(90000)]
    expected = [[other, pattern.sub(lambda match: pairs[match[0]], text)] for other, text in rows]
    result = replace(entries, format_csv([["other", "text"], *rows]), *LABELED, "--field=text")
    assert parse_csv(result.out)[1:] == expected
    lines = "".join(
        json.dumps({"other": other, "a": {"text": text}}) + "\n" for other, text in rows
    )
    result = replace(entries, lines.encode(), *LABELED, "--field=a.text")
    records = map(json.loads, result.out.split(b"\n")[:-1])
    assert [[record["other"], record["a"]["text"]] for record in records] == expected


@pytest.mark.parametrize(
    "pairs", [b"Ann,X\n", b"Ann,X\nBo Lee,Y\n", b"Ann\tX\nbo@x.test\tY\n", b"Ann,X\nBo,7\n"]
)
def test_first_pair_is_never_a_header(pairs):
    result = replace(pairs, b"Ann\n")
    assert (result.out, result.err) == (b"X\n", b"")


@pytest.mark.parametrize(("option", "expected"), [("--mask", "*****"), ("--with=é😀", "é😀")])
def test_utf16_strings_are_replaced_in_utf16(option, expected):
    def make_data(name):
        text = f"to {name} and {name}\r\n{name} again\r\n".encode("utf-16le")
        return (f"{name}\0\0\0".encode() + text + f"\0\0{name}\n".encode()) * 20000

    assert replace("Année\n".encode(), make_data("Année"), option).out == make_data(expected)


def test_replaced_files_never_share_a_line():
    write("1.csv", b"k,v\nann,1"), write("2.csv", b"k,v\nann,2")
    arguments = ["replace", "-eann", "--with=X", "1.csv", "2.csv"]
    assert riddle(*arguments, "--field=k").out == b"k,v\nX,1\nX,2"
    assert riddle(*arguments).out == b"k,v\nX,1\nk,v\nX,2"


def test_match_in_the_header_is_reported():
    result = replace(b"ann\n", b"ann,bo\nann,cy\n", "--format=csv", "--with=X")
    assert b"--no-header" in result.err
    assert replace(b"ann\n", b"k,v\nann,cy\n", "--format=csv", "--with=X").err == b""


def test_replacement_keeps_records_and_the_rest_of_a_cell():
    assert replace(b"ann\n", b"k\nann\nbo\n", "--field=k", "--with=").out == b'k\n""\nbo\n'
    data = b"k,v\n- call ann,1\n"
    assert replace(b"ann\n", data, "--field=k", "--with=X").out == b"k,v\n- call X,1\n"
    assert replace(b"ann\n", data, "--field=k", "--with=a,b").out == b'k,v\n"- call a,b",1\n'


def test_appended_names_are_unique_after_two_joins():
    entries, options = b"key,tag\na,3\n", [*LABELED, "--field=k"]
    assert parse_csv(join(entries, b"k,tag,tag_right\na,1,2\n", *options).out)[0][3:] == [
        "tag_right_right"
    ]
    result = join(entries, b'{"k":"a","tag":1,"tag_right":2}\n', *options)
    assert json.loads(result.out) == {"k": "a", "tag": 1, "tag_right": 2, "tag_right_right": "3"}


def test_reads_are_selected_but_never_rewritten():
    read = b"@r1 ann\nACGT\n+\nIIII\n"
    assert join(b"r1\n", read, "--field=id").out == read
    assert_error(join(b"key,tag\nr1,X\n", read, *LABELED, "--field=id"), b"FASTQ")
    assert_error(replace(b"ann\n", read, "--field=header", "--with=a,b"), b"FASTQ")
