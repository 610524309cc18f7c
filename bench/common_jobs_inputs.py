"""Inputs unlike the workloads: other scripts, short entries, small files, other encodings."""

import gzip
import random
import string
import subprocess
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from workloads import ValueGenerator, read_prose

SIZE = 64_000_000
CYRILLIC = "абцдефгхийклмнопярстувшжыз"
GREEK = "αβψδεφγηιξκλμνοπάρστθωέχυζ"


def join_lines(values: Iterable[object]) -> bytes:
    return "".join(f"{value}\n" for value in values).encode()


def repeat_records(record: Callable[[], str]) -> bytes:
    records, size = [], 0
    while size < SIZE:
        records.append(record())
        size += len(records[-1])
    return "".join(records).encode()


def make_transliteration(letters: str) -> Mapping[int, int | None]:
    return str.maketrans(string.ascii_letters, letters + letters.upper())


def write_languages(directory: Path, generator: ValueGenerator) -> None:
    prose = read_prose()
    words = generator.rng.sample([word for word in generator.words if len(word) >= 6], 100_000)
    pairs = [a + b for a in string.ascii_lowercase for b in string.ascii_lowercase]
    ideographs = {pair: chr(generator.rng.randrange(0x4E00, 0x9FA6)) for pair in pairs}

    def to_ideographs(text: str) -> str:
        return "".join(
            ideographs.get(text[offset : offset + 2], "") for offset in range(0, len(text), 2)
        )

    transliterators: dict[str, Callable[[str], str]] = {
        "english": lambda text: text,
        "russian": lambda text: text.translate(make_transliteration(CYRILLIC)),
        "greek": lambda text: text.translate(make_transliteration(GREEK)),
        "chinese": lambda text: "\n".join(to_ideographs(line) for line in text.split("\n")),
    }
    for name, transliterate in transliterators.items():
        (directory / f"{name}.txt").write_text(transliterate(prose))
        for count in (1, 10, 1_000, 100_000):
            (directory / f"{name}-{count}").write_text(
                transliterate("\n".join(words[:count])) + "\n"
            )
    (directory / "english.utf16").write_text(prose, "utf-16")
    (directory / "russian.utf16").write_text(transliterators["russian"](prose), "utf-16")
    (directory / "common-words").write_bytes(
        join_lines(["the", "and", "of", "to", "in", "is", "or"])
    )
    (directory / "three-letters").write_bytes(join_lines(word[1:4] for word in words[:1_000]))
    (directory / "dictionary").write_bytes(join_lines(generator.words))


def write_tables(directory: Path, generator: ValueGenerator) -> None:
    rng = generator.rng

    def make_order() -> str:
        customer, price = rng.randrange(10**7), rng.randrange(10**5) / 100
        product, timestamp = generator.make_word, generator.make_timestamp
        return f"{rng.randrange(10**9)},{customer},{product()},{price},{timestamp()}\n"

    (directory / "orders.csv").write_bytes(repeat_records(make_order))
    (directory / "customers").write_bytes(join_lines(rng.sample(range(10**7), 100_000)))
    (directory / "counted").write_bytes(join_lines(range(1, 1_000_001)))
    (directory / "numbers.txt").write_bytes(
        join_lines(rng.randrange(10**7) for _ in range(8_000_000))
    )
    reads = repeat_records(lambda: generator.make_fastq_record(generator.make_read_id()))
    (directory / "reads.fastq").write_bytes(reads)
    ids = [line.split()[0].decode() for line in reads.splitlines()[::8]]
    (directory / "read-ids").write_bytes(join_lines(ids))
    (directory / "random.bin").write_bytes(rng.randbytes(SIZE))


def write_logs(directory: Path, generator: ValueGenerator) -> None:
    rng = generator.rng
    domains = [generator.make_domain() for _ in range(1_000_000)]
    (directory / "domains-sorted").write_bytes(join_lines(sorted(domains)))
    for count in (1, 1_000):
        (directory / f"domains-{count}").write_bytes(join_lines(domains[:count]))

    def make_request() -> str:
        host = domains[int(len(domains) ** rng.random()) - 1]
        return generator.make_access_line(
            generator.make_ip(), f"https://{host}/{generator.make_word()}"
        )

    log = repeat_records(make_request)
    (directory / "access.log").write_bytes(log)
    (directory / "access.log.gz").write_bytes(gzip.compress(log, 6))
    for compress in (["zstd", "-qf"], ["xz", "-kf1", "-T2"]):
        subprocess.run([*compress, directory / "access.log"], check=True)
    (directory / "tiny.log").write_bytes(log[: log.index(b"\n", 2_000) + 1])


def write_paths(directory: Path, generator: ValueGenerator) -> None:
    rng, names = generator.rng, [generator.make_word() for _ in range(3_000)]

    def make_path() -> str:
        directories = (names[int(len(names) ** rng.random()) - 1] for _ in range(rng.randint(2, 7)))
        return f"/{'/'.join(directories)}/{generator.make_word()}.{rng.choice(names[:40])[:3]}\n"

    paths = repeat_records(make_path)
    (directory / "paths.txt").write_bytes(paths)
    for count in (300, 10_000):
        (directory / f"paths-{count}").write_bytes(
            b"".join(rng.sample(paths.splitlines(True), count))
        )


def write_tree(directory: Path) -> None:
    rng, text = random.Random(2), (directory / "english.txt").read_bytes()
    for number in range(20_000):
        path = directory / f"tree/{number // 400}/{number // 20}/{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        start = rng.randrange(len(text) - 100_000)
        path.write_bytes(text[start : start + int(100 * 300 ** rng.random())] + b"\n")


def write_inputs(cache: Path) -> Path:
    """Returns the directory of the inputs, which it generates on the first call."""
    directory = cache / "everyday"
    if (directory / "complete").exists():
        return directory
    directory.mkdir(parents=True, exist_ok=True)
    generator = ValueGenerator(seed=2)
    for write in (write_languages, write_tables, write_logs, write_paths):
        write(directory, generator)
    write_tree(directory)
    (directory / "complete").touch()
    return directory
