"""Brute-force matching in plain Python, and random inputs for it."""

import re

# Each has one upper case, and they take one to four bytes in UTF-8.
ALPHABET = "abAB \n_éÉ語😀"


def generate_text(generator, min_length, max_length):
    return "".join(generator.choices(ALPHABET, k=generator.randint(min_length, max_length)))


def generate_labels(generator):
    """Returns a mapping of entry to label, whose entries differ in more than case."""
    entries = [generate_text(generator, 1, 4) for _ in range(generator.randint(1, 12))]
    distinct = {entry.upper(): entry for entry in entries}.values()
    return {entry: generate_text(generator, 0, 3) for entry in distinct}


def generate_rows(generator, row_count):
    return [
        None if generator.random() < 0.1 else generate_text(generator, 0, 20)
        for _ in range(row_count)
    ]


def find_matches(labels, text, ignore_case=False, whole_words=False, overlapping=False):
    """Returns (start, end, entry, label) tuples."""
    fold = str.upper if ignore_case else str
    entries = {fold(entry): entry for entry in labels}
    max_length = max(map(len, entries))
    matches = []
    for start in range(len(text)):
        for end in range(min(len(text), start + max_length), start, -1):
            entry = entries.get(fold(text[start:end]))
            neighbours = text[max(start - 1, 0) : start] + text[end : end + 1]
            if entry is None or (whole_words and re.search(r"\w", neighbours)):
                continue
            if overlapping or not matches or matches[-1][1] <= start:
                matches.append((start, end, entry, labels[entry]))
    return sorted(matches, key=lambda match: (match[1], match[0]))


def extract_texts(labels, text, **options):
    return [text[start:end] for start, end, _, _ in find_matches(labels, text, **options)]


def replace_matches(labels, text, replacement=None, **options):
    for start, end, _, label in reversed(find_matches(labels, text, **options)):
        text = text[:start] + (label if replacement is None else replacement) + text[end:]
    return text


def map_rows(function, rows):
    return [None if row is None else function(row) for row in rows]
