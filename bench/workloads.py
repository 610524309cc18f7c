"""The generated workloads: a list of entries, and text to search for them.

Each data file is full of near misses: values of the same kind as the list's
entries, of which about one in 500 is really on the list.
Needs the Debian packages wamerican-insane and dict-gcide.
"""

import gzip
import random
from collections.abc import Callable, Iterator
from pathlib import Path

MATCH_RATE = 0.002
TLDS = ["com"] * 8 + ["net", "org", "io", "ru", "xyz", "de", "cn", "top", "co.uk"]
AGENTS = [
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/126.0.0.0",
    "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "curl/8.5.0",
]
BASES = bytes(b"ACGT"[i % 4] for i in range(256))
PHRED = bytes(35 + i % 39 for i in range(256))


class ValueGenerator:
    """Seeded random values of the kinds that lists hold."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        text = Path("/usr/share/dict/american-english-insane").read_text()
        self.words = [w for w in text.split() if w.isascii() and w.isalpha() and w.islower()]
        self.short_words = [w for w in self.words if len(w) <= 8]

    def make_word(self) -> str:
        return self.rng.choice(self.short_words)

    def make_sha256(self) -> str:
        return self.rng.randbytes(32).hex()

    def make_ip(self) -> str:
        return "{}.{}.{}.{}".format(*self.rng.randbytes(4))

    def make_domain(self) -> str:
        rng = self.rng
        name = self.make_word() + rng.choice(["", "", "-"]) + self.make_word()
        return rng.choice(["", "", "", "www.", "cdn.", "mail."]) + f"{name}.{rng.choice(TLDS)}"

    def make_url(self) -> str:
        rng = self.rng
        host = rng.choice(["drive.example.com/file/d", "raw.example.net/user", self.make_domain()])
        path = "/".join(self.make_word() for _ in range(rng.randint(2, 4)))
        return f"https://{host}/{path}{rng.choice(['/index.php', '.html', '.exe', '/'])}"

    def make_read_id(self) -> str:
        rng = self.rng
        tile, x, y = rng.randint(1101, 2678), rng.randint(1000, 32000), rng.randint(1000, 37000)
        return f"A00519:218:HGK5TDSXX:{rng.randint(1, 4)}:{tile}:{x}:{y}"

    def make_dna(self, length: int = 31) -> str:
        return self.rng.randbytes(length).translate(BASES).decode()

    def make_timestamp(self) -> str:
        t = self.rng.randrange(86400)
        return f"2026-11-03T{t // 3600:02}:{t // 60 % 60:02}:{t % 60:02}Z"

    def make_access_line(self, ip: str, url: str) -> str:
        size, agent = self.rng.randrange(90000), self.rng.choice(AGENTS)
        return f'{ip} - - [{self.make_timestamp()}] "GET {url} HTTP/1.1" 200 {size} "{agent}"\n'

    def make_dns_line(self, domain: str) -> str:
        client = f"10.0.{self.rng.randrange(9)}.{self.rng.randrange(256)}"
        return (
            f"{self.make_timestamp()}\t{client}\t53\tudp\t{domain}\tA\tNOERROR\t{self.make_ip()}\n"
        )

    def make_event_line(self, digest: str) -> str:
        return (
            f'{{"time":"{self.make_timestamp()}","event":"process_start","user":"{self.make_word()}",'
            f'"image":"/opt/{self.make_word()}/bin/{self.make_word()}","sha256":"{digest}"}}\n'
        )

    def make_fastq_record(self, read_id: str) -> str:
        quality = self.rng.randbytes(100).translate(PHRED).decode()
        return f"@{read_id} 1:N:0:ATCACG\n{self.make_dna(100)}\n+\n{quality}\n"


Kind = tuple[Callable[[ValueGenerator], str], Callable[[ValueGenerator, str], str]]
KINDS: dict[str, Kind] = {
    "sha256": (ValueGenerator.make_sha256, ValueGenerator.make_event_line),
    "domains": (ValueGenerator.make_domain, ValueGenerator.make_dns_line),
    "ips": (
        ValueGenerator.make_ip,
        lambda s, ip: s.make_access_line(ip, f"/{s.make_word()}/{s.make_word()}.html"),
    ),
    "urls": (ValueGenerator.make_url, lambda s, url: s.make_access_line(s.make_ip(), url)),
    "ids": (ValueGenerator.make_read_id, ValueGenerator.make_fastq_record),
    "dna": (ValueGenerator.make_dna, lambda s, kmer: f"{s.make_dna(60)}{kmer}{s.make_dna(59)}\n"),
}


def read_prose() -> str:
    with gzip.open("/usr/share/dictd/gcide.dict.dz") as dictionary:
        return dictionary.read().decode("ascii", "ignore")


def generate_records(generator: ValueGenerator, name: str, entries: list[str]) -> Iterator[str]:
    if name == "words":
        prose = read_prose()
        while True:
            yield from prose.splitlines(keepends=True)
    value, record = KINDS[name]
    while True:
        listed = generator.rng.random() < MATCH_RATE
        yield record(generator, generator.rng.choice(entries) if listed else value(generator))


NAMES = [*KINDS, "words"]


def write_workload(name: str, count: int, size: int, list_path: Path, data_path: Path) -> None:
    """Writes `count` entries (for `words`, at most all there are) and `size` bytes of text."""
    generator = ValueGenerator(seed=1)
    if name == "words":
        pool = [w for w in generator.words if len(w) >= 6]
        entries = generator.rng.sample(pool, min(count, len(pool)))
    else:
        entries = [KINDS[name][0](generator) for _ in range(count)]
    with data_path.open("w") as out:
        for record in generate_records(generator, name, entries):
            size -= out.write(record)
            if size <= 0:
                break
    list_path.write_text("\n".join(entries) + "\n")
