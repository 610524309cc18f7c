"""Generates the tables, JSON Lines and lists that records.py times."""

import csv
import json
import random
from collections.abc import Iterator
from pathlib import Path

import workloads

DATA_SIZE = 250_000_000
KEY_COUNT = 1_000_000
PAIR_COUNT = 100_000
NAMES = ["Zoë", "José", "Müller", "O'Neil", "Nguyễn", "Smith", "李", "Kowalski", "Brown", "Silva"]
Record = tuple[int, str, str, float, str]  # customer number, name, e-mail address, amount, note


def make_email(number: int) -> str:
    mixed = number * 2_654_435_761 % 2**32
    return f"{['ann', 'bo', 'jo.ann', 'kim_lee'][mixed % 4]}.{mixed:x}@mail{mixed % 997}.example"


def generate_records(words: list[str]) -> Iterator[Record]:
    """One customer in five is listed. One note in five needs quoting or escapes."""
    rng = random.Random(18)
    notes = [
        " ".join(words[(start := rng.randrange(len(words))) : start + rng.randint(2, 14)])
        for _ in range(50_000)
    ]
    for index in range(0, len(notes), 5):
        notes[index] += rng.choice([', "as agreed"', "\nsecond line", ", see C:\\files", ", café"])
    while True:
        number = rng.randrange(5 * KEY_COUNT)
        name = f"{NAMES[number % 10]} {NAMES[number // 10 % 10]}"
        yield number, name, make_email(number), rng.randrange(100_000) / 100, rng.choice(notes)


def write_lists(directory: Path, words: list[str]) -> None:
    numbers = random.Random(19).sample(range(5 * KEY_COUNT), KEY_COUNT)
    for name, keys in [("number", map(str, numbers)), ("email", map(make_email, numbers))]:
        rows = list(keys)
        (directory / f"{name}.txt").write_text("".join(f"{key}\n" for key in rows))
        labelled = "".join(f"{key},segment{index % 50}\n" for index, key in enumerate(rows))
        (directory / f"{name}.csv").write_text(f"key,segment\n{labelled}")
    long_words = sorted({word for word in words if len(word) > 6})
    pairs = (
        f"{word},{word.upper()}\n" for word in random.Random(20).sample(long_words, PAIR_COUNT)
    )
    (directory / "pairs.csv").write_text("old,new\n" + "".join(pairs))


def write_data(directory: Path, prose: str, words: list[str]) -> None:
    with (directory / "data.csv").open("w", newline="") as table:
        writer = csv.writer(table, lineterminator="\n")
        size = writer.writerow(["number", "name", "email", "amount", "note"])
        for record in generate_records(words):
            if (size := size + writer.writerow(record)) >= DATA_SIZE:
                break
    with (directory / "data.jsonl").open("w") as lines:
        size = 0
        for number, name, email, amount, note in generate_records(words):
            user = {"name": name, "email": email}
            document = {"id": number, "user": user, "amount": amount, "note": note}
            size += lines.write(json.dumps(document, separators=(",", ":")) + "\n")
            if size >= DATA_SIZE:
                break
    text = prose.encode()
    (directory / "data.txt").write_bytes((text.rstrip(b"\n") + b"\n") * -(-DATA_SIZE // len(text)))


def get_input_directory(cache: Path) -> Path:
    directory = cache / "records"
    if not (directory / "complete").exists():
        directory.mkdir(parents=True, exist_ok=True)
        prose = workloads.read_prose()
        words = [word for word in prose.split() if word.isascii() and word.isalpha()]
        write_lists(directory, words)
        write_data(directory, prose, words)
        (directory / "complete").touch()
    return directory
