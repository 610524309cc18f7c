"""Lists that are CSV or TSV tables: no row vanishes, and no value moves to another column."""

import csv
import io
import random
import re

import pytest
from feeds import build_list, dump_entries, get_sources
from harness import assert_error


@pytest.mark.parametrize(
    ("table", "column", "entries"),
    [
        ('id,name\n1,5" disk\n2,ant\n', "name", ['5" disk', "ant"]),
        ('note,name\n"a, \\"b\\" c",ant\nsay "hi",bee\n', "name", ["ant", "bee"]),
        ('id,name\n1,"Al" Smith\n', "name", ['"Al" Smith']),
        ('id,name\n1,="007"\n2,ant\n', "name", ["007", "ant"]),
        ('Report\nid,"Host\r\nname"\n1,ant\n2,bee\n3,cow\n', "host name", ["ant", "bee", "cow"]),
        ("Report,,\n,,\nid,name,x\n1,a.test,2\n", "2", ["a.test"]),
        ("Host,,\nid,host,x\n1,a.test,2\n", "host", ["a.test"]),
        ("# host, by date\nid,host,x\n1,a.test,2\n", "host", ["a.test"]),
        ("sep=;\n1,5;a.test\n2,5;b.test\n", "2", ["a.test", "b.test"]),
        ("Bad hosts of 2027-01,\nhost,why\na.test,x\nb.test,y\n", "1", ["a.test", "b.test"]),
        ("Bad hosts,\nhost,why\na.test,x\nb.test,y\n", "1", ["a.test", "b.test"]),
        ("a.test,\nant,x\nb.test,y\n", "1", ["a.test", "ant", "b.test"]),
        ('id,"long\nname"\n1,a\n2,b\n', "1", ["1", "2"]),
        ('"Al\t1\nant\t2\nbee\t5"\n', "1", ['"Al', "ant", "bee"]),
        ('"Al\t1\nant\t2\nbee\t5"\n', "2", ["1", "2", '5"']),
        ('ant\t"open\nbee\t2\ncow\t5"\n7.x\t4\n', "1", ["ant", "bee", "cow", "7.x"]),
        ('ant\t1\n"open\t2\nbee\t3\n', "1", ["ant", '"open', "bee"]),
        ("name,id\n\u3000ant,1\n", "name", ["ant"]),
        ("id,name\n1,ant,,\n2,bee\n", "name", ["ant", "bee"]),
        ("id,name\n1,ant\n\ufeffid,name\n2,bee\n", "name", ["ant", "bee"]),
        ("#,name\n1,ant\n", "name", ["ant"]),
        ("id,name\n1,ant\n2,bee\n", "2", ["ant", "bee"]),
        ("1,ant\n2,bee\n", "2", ["ant", "bee"]),
        ("#fields\tid\tname\n#types\tcount\tstring\n1\tant\n#close\t2027\n", "name", ["ant"]),
    ],
)
def test_exported_tables(table, column, entries):
    assert dump_entries(table, "--column", column) == entries


@pytest.mark.parametrize("delimiter", ",;|\t")
@pytest.mark.parametrize("seed", range(8))
def test_tables_as_python_writes_them(delimiter, seed):
    rng = random.Random(seed)
    width, parts = rng.choice([2, 3, 300]), ["a b", '"', ",", "\n", "\r\n", "\n." * 40]
    rows = [
        [f"{number}.{''.join(rng.choices(parts, k=rng.randrange(3)))}." for _ in range(width)]
        for number in range(rng.choice([1, 9]))
    ]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=seed % 2)
    writer.writerows([[f"h{column}" for column in range(width)], *rows])
    expected = [re.sub("\r?\n", " ", f"{row[0]}\t{row[-1]}") for row in rows]
    for first, last in [("h0", f"h{width - 1}"), (1, width)]:
        assert (
            dump_entries(text.getvalue(), f"--column={first}", f"--label-column={last}") == expected
        )


@pytest.mark.parametrize("kind", ["text", "domain", "mixed"])
@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("id,domain\n#1,a.test\n# 2 rows\n2,b.test\n", "domain"),
        ("id,domain\n#ticket,a.test\n2,b.test\n", "2"),
        ("#1,a.test\n#2,b.test\n", "2"),
    ],
)
def test_rows_that_start_with_a_hash(kind, table, column):
    assert dump_entries(table, "--kind", kind, "--column", column) == ["a.test", "b.test"]


@pytest.mark.parametrize(
    ("row", "column"),
    [
        ("Acme, Inc,a.test", "domain"),
        ("Acme, Inc,a.test", "name"),
        ("Acme", "domain"),
        ("# Acme,a.test", "domain"),
        ('5" x,y",a.test', "domain"),
    ],
)
def test_a_row_that_cannot_be_placed_is_reported(row, column):
    table = f"name,domain\nb.test,b.test\n{row}\n"
    assert dump_entries(table, "--column", column, allows_skipped=True) == ["b.test"]
    assert f"line 3: {row}".encode() in build_list(table, "--column", column).err
    assert_error(build_list(f"name,domain\n{row}\n", "--column", column), b"line 2: ")


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ("name,id,Name\nant,1,bee\n", ["--column=name"], b"columns 1 and 3 are both named"),
        ("id,type,value\n1,url,a.test\n", ["--column=url"], b"the columns are id, type, value"),
        ("a,b\n", ["--column=0"], b"numbered from 1"),
        ("a,b\n", ["--label-column=b"], b"--column"),
        ('a,b\n1,"x\n2,y\n', ["--column=b"], b"list:2: a quote is not closed"),
        ("domain,ip\nbad.test,192.0.2.7\n", ["--kind=mixed"], b"columns domain, ip; "),
    ],
)
def test_tables_that_would_be_misread(table, options, cause):
    assert_error(build_list(table, *options), cause)


def test_several_columns_and_attributes():
    table = "domain,ip,Actor,seen\nbad.test,192.0.2.7,APT-X,2027\n,192.0.2.8,,2026\n"
    options = ["--kind=mixed", "--column=domain", "--column=ip", "--label-column=actor"]
    entries = dump_entries(table, *options, "--label-column=4")
    assert entries == ["bad.test\tAPT-X", "192.0.2.7\tAPT-X", "192.0.2.8"]
    assert get_sources("192.0.2.7")[0]["attributes"] == {"Actor": "APT-X", "seen": "2027"}


def test_nul_is_neither_a_quote_nor_a_delimiter():
    for table in ["a\nx\0y\n", 'a\tb\nx\0y\t"1" 2\n']:
        assert dump_entries(table, "--verbatim", "--column=a") == ["x\0y"]
