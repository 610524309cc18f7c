"""The kinds glob, dna and passage agree with brute force, from text and compiled."""

import fnmatch
import json
import random
import re

import pytest
from harness import grep, riddle, write


def search(entries, data, list_options, *options):
    """Returns the output, after checking that the compiled list gives the same."""
    write("list", entries.encode())
    result = grep(*list_options, *options, "-f", "list", stdin=data.encode())
    assert riddle("build", *list_options, "list", "-o", "compiled").status == 0
    assert grep(*options, "-f", "compiled", stdin=data.encode()).out == result.out
    return result.out.decode()


def make_strings(rng, alphabet, count, min_size, max_size):
    return ["".join(rng.choices(alphabet, k=rng.randint(min_size, max_size))) for _ in range(count)]


@pytest.mark.parametrize("options", [[], ["-x"], ["-i"]])
def test_globs_against_fnmatch(options):
    rng = random.Random(1)
    globs = make_strings(rng, "aabbccdDé*?", 40, 5, 8)
    lines = make_strings(rng, "abcdDé", 400, 1, 9)
    fold = str.lower if "-i" in options else str
    patterns = [fold(glob if "-x" in options else f"*{glob}*") for glob in globs]
    expected = [line for line in lines if any(fnmatch.fnmatchcase(fold(line), p) for p in patterns)]
    assert 0 < len(expected) < len(lines)
    assert search("\n".join(globs), "\n".join(lines), ["--kind=glob"], *options).split() == expected


@pytest.mark.parametrize("size", [0, 7, 33])
def test_dna_against_sets_of_windows(size):
    rng = random.Random(size)
    entries = make_strings(rng, "ACGT", 20, 40, 60)
    strands = entries + [entry[::-1].translate(str.maketrans("ACGT", "TGCA")) for entry in entries]
    windows = {s[i : i + size] for s in strands for i in range(len(s) - size + 1)}
    records, expected = [], []
    for index, flank in enumerate(make_strings(rng, "ACGTN", 200, 0, 20)):
        read = flank + rng.choice(strands)[rng.choice([0, rng.randrange(50)]) :] + flank
        text = read.lower() if index % 2 else read
        records.append(
            f">r{index}\n" + "".join(f"{line}\n" for line in re.findall(".{1,17}", text))
        )
        if any(window in read for window in (windows if size else strands)):
            expected.append(records[-1])
    assert 0 < len(expected) < len(records)
    reference = "".join(f">e{index}\n{e[:30]}\n{e[30:]}\n" for index, e in enumerate(entries))
    options = ["--kind=dna", *([f"--kmer={size}"] if size else [])]
    assert search(reference, "".join(records), options) == "".join(expected)


@pytest.mark.parametrize("size", [4, 13])
def test_passages_against_sets_of_ngrams(size):
    rng = random.Random(size)
    vocabulary = make_strings(rng, "abcé", 300, 1, 6)
    passages = [rng.choices(vocabulary, k=25) for _ in range(20)]
    ngrams = {tuple(words[i : i + size]) for words in passages for i in range(26 - size)}
    documents, expected = [], []
    for _ in range(200):
        words = rng.choice(passages)[3 : size + rng.randint(1, 4)] + rng.choices(vocabulary, k=3)
        text = "".join(word.title() + rng.choice([" ", ", ", "\n", " - "]) for word in words)
        documents.append(json.dumps({"text": text}) + "\n")
        if any(tuple(words[i : i + size]) in ngrams for i in range(len(words))):
            expected.append(documents[-1])
    assert 0 < len(expected) < len(documents)
    options = ["--kind=passage", *([f"--ngram={size}"] if size != 13 else [])]
    entries = "\n".join(map(" ".join, passages))
    assert search(entries, "".join(documents), options, "--field=text") == "".join(expected)


@pytest.mark.parametrize("options", [["--kind=passage"], ["--kind=dna", "--kmer=9"]])
def test_entries_shorter_than_the_window_are_counted(options):
    assert re.search(rb"warning: 1 entry", grep(*options, "-e", "ACGT", stdin=b"ACGT\n").err)


@pytest.mark.parametrize(
    ("options", "entry", "listed", "unlisted"),
    [
        (["--kind=glob"], "*mimi?atz", "run mimikatz", "mimikatz.exe"),
        (["--kind=glob", "-i"], "a*b", "AxB", "xab"),
        (["--kind=dna"], "ACCGGA", "tccggt", "ACCGGAA"),
        (["--kind=dna", "--kmer=5"], "ACCGGA", "TTCCGGATT", "TTCCGAC"),
        (["--kind=passage", "--ngram=3"], "to be or not", "x Be OR not y", "to be not"),
    ],
)
def test_keys_are_matched_against_patterns(options, entry, listed, unlisted):
    write("list", f"{entry}\n".encode())
    write("table.csv", f"id,key\n1,{listed}\n2,{unlisted}\n".encode())
    assert riddle("build", *options, "list", "-o", "compiled").status == 0
    for arguments in [[*options, "list"], ["compiled"]]:
        found = json.loads(riddle("check", "--json", *arguments, listed, unlisted).out)
        assert (found["key"], found["entry"]) == (listed, entry)
    for command in [["grep", "-x"], ["join"]]:
        result = riddle(*command, "--field=key", "-f", "compiled", "table.csv")
        assert result.out == f"id,key\n1,{listed}\n".encode()
