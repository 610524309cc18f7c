"""Prints the JSON Lines records whose `text` shares a 13-gram with a passage, using a set.

Usage: ngram_peer.py PASSAGES CORPUS
"""

import json
import string
import sys
from collections.abc import Iterator

NGRAM_LENGTH = 13
PUNCTUATION_TO_SPACE = str.maketrans(string.punctuation, " " * len(string.punctuation))


def generate_ngrams(text: str) -> Iterator[tuple[str, ...]]:
    words = text.lower().translate(PUNCTUATION_TO_SPACE).split()
    return zip(*(words[start:] for start in range(NGRAM_LENGTH)), strict=False)


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as passages:
        ngrams = {ngram for passage in passages for ngram in generate_ngrams(passage)}
    with open(sys.argv[2], "rb") as corpus:
        for line in corpus:
            if not ngrams.isdisjoint(generate_ngrams(json.loads(line)["text"])):
                sys.stdout.buffer.write(line)


if __name__ == "__main__":
    main()
