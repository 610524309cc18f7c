"""Look-ups and scans of Python objects, against brute force."""

import random

import oracle
import pytest
import riddle


@pytest.mark.parametrize("ignore_case", [False, True])
@pytest.mark.parametrize("whole_words", [False, True])
def test_scans_equal_brute_force(ignore_case, whole_words):
    generator = random.Random(1)
    options = {"ignore_case": ignore_case, "whole_words": whole_words}
    for _ in range(40):
        labels = oracle.generate_labels(generator)
        rows = oracle.generate_rows(generator, 30)
        names = riddle.List(labels, ignore_case=ignore_case)
        for overlapping in [True, False]:
            scan = {"whole_words": whole_words, "overlapping": overlapping}
            expected = [oracle.find_matches(labels, row or "", ignore_case, **scan) for row in rows]
            assert [names.find_all(row or "", **scan) for row in rows] == expected
            assert names.extract_all(rows, **scan) == [
                None if row is None else [row[match[0] : match[1]] for match in matches]
                for row, matches in zip(rows, expected, strict=True)
            ]
        assert names.contains_any(rows, whole_words=whole_words) == [
            None if row is None else bool(matches)
            for row, matches in zip(rows, expected, strict=True)
        ]
        for replacement in [None, "", "<é>"]:
            expected = [
                row and oracle.replace_matches(labels, row, replacement, **options) for row in rows
            ]
            assert names.replace_all(rows, replacement, whole_words=whole_words) == expected
            assert [
                row and names.replace(row, replacement, whole_words=whole_words) for row in rows
            ] == expected


def test_look_ups_equal_a_dict():
    generator = random.Random(2)
    labels = {oracle.generate_text(generator, 0, 3): str(index) for index in range(400)}
    keys = [oracle.generate_text(generator, 0, 3) for _ in range(3000)] + [None]
    names = riddle.List(labels)
    assert [key in names for key in keys] == [key in labels for key in keys]
    assert names.isin(keys) == oracle.map_rows(labels.__contains__, keys)
    assert names.get_labels(keys) == [labels.get(key) for key in keys]
    assert list(names) == list(labels)


@pytest.mark.parametrize("scans_first", [False, True])
def test_duplicates_count_once_and_keep_the_first_label(scans_first):
    names = riddle.List(["a", None, "b", "A"], labels=["1", "2", None, "3"], ignore_case=True)
    if scans_first:
        assert names.find_all("Ab") == [(0, 1, "a", "1"), (1, 2, "b", None)]
    assert (len(names), list(names)) == (2, ["a", "b"])
    assert names.lookup("A")[:2] == ("a", "1")
    assert names.find_all("A") == [(0, 1, "a", "1")]


def test_no_match_spans_two_rows():
    names = riddle.List(["ab", "a\nb", "a\n", "\n"])
    assert names.extract_all(["a", "b", "a", "", "a\nb"]) == [[], [], [], [], ["a\nb"]]
    assert riddle.List(["bad.test"], "domain").contains_any(["bad.", "test", "x", "bad.test"]) == [
        False,
        False,
        False,
        True,
    ]


def test_long_rows_between_short_ones():
    rows = ["ab", "x" * 200_000 + "ab" * 100, "", *["y" * 5000 + "ab"] * 60]
    assert riddle.List(["ab"]).replace_all(rows, "-") == [row.replace("ab", "-") for row in rows]
    assert len(riddle.List(["ab"]).find_all(rows[1])) == 100


def test_bytes_give_byte_offsets_and_bytes():
    names = riddle.List({b"\xff\0": "x"})
    assert names.find_all(b"\xc3\xa9\xff\0") == [(2, 4, "\udcff\0", "x")]
    assert names.replace(b"a\xff\0") == b"ax"
    assert names.extract_all([b"a\xff\0"]) == [[b"\xff\0"]]


def test_a_string_result_is_never_invalid_utf8():
    with pytest.raises(riddle.Error, match="splits a UTF-8 character"):
        riddle.List([b"\xc3"]).replace_all(["é"], "")
    with pytest.raises(riddle.Error, match="label of entry 0 is not valid UTF-8"):
        riddle.List({"a": b"\xff"}).get_labels(["a"])
    with pytest.raises(riddle.Error, match="replacement is not valid UTF-8"):
        riddle.List(["a"]).replace_all(["a"], b"\xff")


def test_replacing_needs_a_label_or_a_replacement():
    names = riddle.List({"a": "1", "b": None})
    for replace in [names.replace, lambda text: names.replace_all([text])]:
        with pytest.raises(riddle.Error, match="the entry 'b' has no label; pass a replacement"):
            replace("ab")
    assert names.replace("ab", lambda match: match.entry.upper()) == "AB"


def test_integers_equal_their_digits():
    numbers = riddle.List([0, -(2**63), 2**63 - 1, 7])
    assert numbers.isin([7, 8, None, -(2**63), 0]) == [True, False, None, True, True]
    assert 7 in numbers and "7" in numbers and -(2**63) in numbers and 2**64 - 1 not in numbers
    assert riddle.List([str(2**64 - 1)]).isin([2**64 - 1]) == [True]
    with pytest.raises(TypeError, match="needs a list of kind text"):
        riddle.List(["10.0.0.1"], "ip").isin([1])


@pytest.mark.parametrize(
    ("kind", "entry", "listed", "unlisted"),
    [
        ("domain", "bad.test", "C2.bad.test", "notbad.test"),
        ("ip", "10.0.0.0/8", "10.1.2.3", "110.1.2.3"),
        ("digest", "ab" * 16, "AB" * 16, "ba" * 16),
        ("email", "ann@bad.test", "Ann@bad.test", "joann@bad.test"),
        ("url", "bad.test/path", "https://bad.test/path/x", "https://bad.test/other"),
        ("mixed", "2001:db8::/32", "2001:db8::1", "2001:db9::1"),
    ],
)
def test_typed_kinds(kind, entry, listed, unlisted):
    feed = riddle.List({entry: "label"}, kind)
    assert (feed.kind, feed.lookup(listed)[:2], feed.lookup(unlisted)) == (
        kind,
        (entry, "label"),
        None,
    )
    assert feed.find_all(f"é {listed} {unlisted}") == [(2, 2 + len(listed), entry, "label")]
    assert feed.replace_all([listed, unlisted]) == ["label", unlisted]


def test_an_entry_of_another_kind_is_named():
    with pytest.raises(riddle.Error, match="entry 'x' at index 1 is not of kind ip"):
        riddle.List(["10.0.0.1", "x"], "ip")


def test_an_empty_list_and_an_empty_column():
    assert riddle.List().extract_all(["a", None]) == [[], None]
    assert riddle.List().isin(["a"]) == [False]
    assert riddle.List(["a"]).replace_all([]) == []


def test_a_mask_has_one_asterisk_for_each_character():
    names = riddle.List(["zoë", "李"], ignore_case=True)
    text, expected = "ZOË and 李!", "*** and *!"
    assert names.replace(text, mask=True) == expected
    assert names.replace_all([text, None], mask=True) == [expected, None]
    binary = riddle.List([b"\xffz\xc3\xab"])
    assert binary.replace(b"a\xffz\xc3\xab", mask=True) == b"a***"
    assert binary.replace_all([b"a\xffz\xc3\xab"], mask=True) == [b"a***"]
    with pytest.raises(TypeError, match="cannot be combined with mask"):
        names.replace_all([text], "x", mask=True)


def test_integers_of_every_length_equal_their_digits():
    generator = random.Random(1)
    magnitudes = {10**power + delta for power in range(19) for delta in (-1, 0, 1)}
    magnitudes |= {generator.getrandbits(bit_count % 63 + 1) for bit_count in range(3000)}
    signed = sorted({-(2**63), *magnitudes, *(-magnitude for magnitude in magnitudes)})
    for integers in [signed, [0, 10**19, 2**64 - 1]]:
        assert list(riddle.List(integers)) == [str(integer) for integer in integers]


def test_an_equals_sign_does_not_join_two_rows():
    hosts = riddle.List(["bad.test"], "domain")
    rows = ["bad.te=", "st", "bad.=\r", "test", "www.=", "bad.test", "=", "", "bad.test="]
    assert hosts.replace_all(rows, "X") == [*rows[:5], "X", "=", "", "X="]


@pytest.mark.parametrize(
    ("kind", "window_size", "entries", "message"),
    [
        ("passage", 3, ["one two", "two three four"], "^1 entry has fewer than 3 words"),
        ("dna", 5, ["ACGT", "AACCG"], "^1 entry has fewer than 5 consecutive bases"),
    ],
)
def test_an_entry_that_cannot_match_gives_a_warning(kind, window_size, entries, message):
    with pytest.warns(riddle.InputWarning, match=message):
        patterns = riddle.List(entries, kind, window_size=window_size)
    assert patterns.contains_any(entries) == [False, True]
