"""Generates the lists and data of the glob, DNA and passage benchmarks."""

import itertools
import json
import random
import string
from collections.abc import Callable
from pathlib import Path

from reads import READ_LENGTH, TO_BASES, TO_QUALITIES

GLOB_COUNT, COMMAND_LINE_COUNT, SAMPLE_LINE_COUNT = 50_000, 100_000, 60
REFERENCE_LENGTHS = {"50 kbp": 50_000, "5 Mbp": 5_000_000}
READ_COUNT = 760_000
PASSAGE_COUNT, PASSAGE_WORD_COUNT = 20_000, 60
CORPUS_BLOCK_SIZE, CORPUS_BLOCK_COUNT = 25_000_000, 10
MATCH_INTERVAL = 100  # One line, read or document in this many has listed text inserted.
PROGRAMS = ["rundll32", "powershell", "cmd", "regsvr32", "certutil", "wmic", "svchost", "msiexec"]
TO_COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")


def generate_words(rng: random.Random, count: int, min_length: int, max_length: int) -> list[str]:
    return [
        "".join(rng.choices(string.ascii_lowercase, k=rng.randint(min_length, max_length)))
        for _ in range(count)
    ]


def write_glob_inputs(directory: Path, rng: random.Random) -> None:
    keywords = generate_words(rng, GLOB_COUNT, 6, 14)
    common_words = generate_words(rng, 5_000, 3, 10)
    # Each glob has a rare keyword, and one or two literals that many lines contain.
    globs = [
        [rng.choice(PROGRAMS), keyword, rng.choice(common_words)][rng.randint(0, 1) :][:length]
        for keyword, length in zip(keywords, itertools.cycle([2, 2, 3]))
    ]
    lines = []
    for index in range(COMMAND_LINE_COUNT):
        user, option, name, value = rng.choices(common_words, k=4)
        line = (
            rf"C:\Windows\System32\{rng.choice(PROGRAMS)}.exe /{option} {value}"
            rf' "C:\Users\{user}\AppData\Local\Temp\{name}.dll" --id={rng.getrandbits(32)}'
        )
        if index % MATCH_INTERVAL == 0:
            line += " " + " -".join(rng.choice(globs))
        elif index % MATCH_INTERVAL == 1:  # a candidate that verification usually rejects
            line += " " + rng.choice(keywords)
        lines.append(line + "\n")
    (directory / "globs.txt").write_text("".join(f"*{'*'.join(glob)}*\n" for glob in globs))
    (directory / "regexes.txt").write_text("".join(f"{'.*'.join(glob)}\n" for glob in globs))
    # ripgrep finishes only a few lines, so the sample has equal numbers of the three line types.
    sample = [line for index, line in enumerate(lines) if index % MATCH_INTERVAL < 3]
    (directory / "sample.log").write_text("".join(sample[:SAMPLE_LINE_COUNT]))
    (directory / "commands.log").write_text("".join(lines) * 10)


def write_dna_inputs(directory: Path, rng: random.Random) -> None:
    references = []
    for length in REFERENCE_LENGTHS.values():
        reference = rng.randbytes(length).translate(TO_BASES)
        lines = [reference[start : start + 80] for start in range(0, length, 80)]
        (directory / f"{length}.fasta").write_bytes(b"\n".join([b">reference", *lines, b""]))
        references.append(reference)
    with (directory / "reads.fastq").open("wb") as output:
        for index in range(READ_COUNT):
            bases = rng.randbytes(READ_LENGTH).translate(TO_BASES)
            if index % MATCH_INTERVAL < len(references):
                reference = references[index % MATCH_INTERVAL]
                # Some overlaps are shorter than a 31-mer, and must not match.
                start, overlap = rng.randrange(len(reference) - READ_LENGTH), rng.randint(25, 150)
                bases = bases[overlap:] + reference[start : start + overlap]
                if rng.getrandbits(1):
                    bases = bases.translate(TO_COMPLEMENT)[::-1]
            qualities = rng.randbytes(READ_LENGTH).translate(TO_QUALITIES)
            output.write(b"@A00123:45:HVK7MDSXX:%d\n%s\n+\n%s\n" % (index, bases, qualities))


def write_passage_inputs(directory: Path, rng: random.Random) -> None:
    # Word frequencies follow Zipf's law, and the most frequent words are short.
    vocabulary = generate_words(rng, 100, 2, 4) + generate_words(rng, 50_000, 4, 10)
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))

    def generate_sentence(word_count: int) -> str:
        return " ".join(rng.choices(vocabulary, cum_weights=weights, k=word_count)).capitalize()

    passages = [generate_sentence(PASSAGE_WORD_COUNT) for _ in range(PASSAGE_COUNT)]
    (directory / "passages.txt").write_text("\n".join(passages) + "\n")
    block = bytearray()
    for index in itertools.count():
        parts = [generate_sentence(rng.randint(8, 30)) for _ in range(rng.randint(5, 35))]
        if index % MATCH_INTERVAL == 0:  # Quotations of under 13 words must not match.
            parts.insert(2, ", ".join(rng.choice(passages).split()[: rng.randint(10, 30)]))
        text = "".join(part + rng.choice([". ", ". ", "? ", ".\n"]) for part in parts)
        block += json.dumps({"id": index, "text": text}).encode() + b"\n"
        if len(block) >= CORPUS_BLOCK_SIZE:
            break
    (directory / "prefix.jsonl").write_bytes(block)
    (directory / "corpus.jsonl").write_bytes(block * CORPUS_BLOCK_COUNT)


WRITERS: dict[str, Callable[[Path, random.Random], None]] = {
    "glob": write_glob_inputs,
    "dna": write_dna_inputs,
    "passage": write_passage_inputs,
}


def get_input_directory(cache: Path, kind: str) -> Path:
    """Returns the directory with the inputs of `kind`, which the first call generates."""
    directory = cache / "patterns" / kind
    if not (marker := directory / "complete").exists():
        directory.mkdir(parents=True, exist_ok=True)
        WRITERS[kind](directory, random.Random(1))
        marker.touch()
    return directory
