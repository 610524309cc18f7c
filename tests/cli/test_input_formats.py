"""Files as people save, paste and export them give the clean result, or name the cause."""

import pytest
from feeds import dump_entries
from harness import assert_error, grep, riddle, search, write


def test_keys_that_end_in_cr_alone_or_in_spaces():
    write("list", b"ant\nbee\n")
    assert riddle("check", "list", stdin=b"ant\rcat\rbee\r").out.splitlines() == [b"ant", b"bee"]
    assert riddle("check", "list", stdin=b"ant \n  \nbee\n").out == b"ant \nbee\n"
    assert riddle("check", "-F", "list", stdin=b"ant \n  \nbee\n").out == b"bee\n"


def test_standard_input_as_both_list_and_data():
    assert_error(grep("-f", "-", stdin=b"ant\n"), b"name the files")
    assert_error(grep("-f", "/dev/stdin", stdin=b"ant\n"), b"name the files")
    assert_error(grep("-f", "-", "-", stdin=b"ant\n"), b"name the files")
    assert_error(grep("-e", "ant", "--except", "-", stdin=b"ant\n"), b"name the files")


@pytest.mark.parametrize("form", ["{}\xa0", "\u200b{}", "\u202a{}\u202c", "\u3000{}\u3000"])
@pytest.mark.parametrize("entry", ["bad.test", "192.0.2.9", "ab" * 16])
def test_pasted_entries(form, entry):
    pasted = form.format(entry)
    assert dump_entries(f"x,y\n1,{pasted}\n", "--kind=mixed", "--column=y") == [entry]
    assert dump_entries(f"{pasted} # why\n", "--kind=mixed") == [entry + "\twhy"]
    assert dump_entries(pasted, "--kind=mixed") == [entry]
    assert riddle("check", "list.riddle", pasted).status == 0


def test_rich_text_is_rejected():
    assert_error(search(b"{\\rtf1\\ansi ant\\par\nbee}\n", b"ant\n"), b"rich text")


@pytest.mark.parametrize("ending", [b"\r", b" \t\r\n"])
def test_checksum_files(ending):
    sums = riddle("sum", write("a", b"1"), write("b", b"2")).out
    assert riddle("sum", "-c", stdin=sums.replace(b"\n", ending)).out == b"a: OK\nb: OK\n"


def test_a_name_that_does_end_in_a_space():
    write("a", b"other")
    assert riddle("sum", "-c", stdin=riddle("sum", write("a ", b"1")).out).out == b"a : OK\n"


def test_spaces_after_a_passphrase():
    riddle("keygen", "--bits=2048", "-o", "k", "--passphrase-file", write("right", b"word\n"))
    result = riddle("info", "k.key", "--passphrase-file", write("wrong", b"word \n"))
    assert_error(result, b"spaces around the passphrase")


@pytest.mark.parametrize(
    ("option", "name"),
    [("--cert", "server.pem"), ("--cert-key", "server.key"), ("--client-ca", "ca.pem")],
)
def test_pem_in_utf16(keys, option, name):
    write("utf16", (keys / "certs" / name).read_text().encode("utf-16"))
    result = riddle(
        "serve", ".", "--listen=127.0.0.1:0", "--certs", keys / "certs", option, "utf16"
    )
    assert_error(result, b"utf16: not the right kind of PEM file")


@pytest.mark.parametrize(
    ("line", "is_found"),
    [
        ("访问www.bad.test获取", True),
        ("http://bad.testにアクセス", True),
        ("bad.test에서", True),
        ("访问bad.test", True),
        ("bad.test中文.example", False),
        ("bad.testé", False),
    ],
)
def test_names_in_unspaced_text(line, is_found):
    assert search(b"bad.test\n", line.encode(), "--kind=domain").status == (0 if is_found else 1)
