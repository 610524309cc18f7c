"""Times lists and texts that defeat simple prefilters: dense matches, short entries, and entries
with the same alphabet as the text."""

import base64
import itertools
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from baseline import CommandRow
from context import Context, check_agreement
from formatting import format_comparison_row, format_milliseconds, format_table
from timing import Command, time_fastest_run, time_peers
from workloads import ValueGenerator, read_prose

TEXT_SIZE = 40_000_000
# A generated text repeats after this many bytes, which keeps generating quick.
PERIOD_SIZE = 10_000_000
MATCH_RATE = 0.002
DICTIONARY = Path("/usr/share/dict/american-english-insane")

Inputs = tuple[list[str], str]  # the entries and the text
MakeValue = Callable[[ValueGenerator], str]


@dataclass(frozen=True)
class Shape:
    name: str
    description: str
    generate: Callable[[ValueGenerator], Inputs]
    options: tuple[str, ...] = ("-c",)


def join_to_size(lines: Iterable[str]) -> str:
    parts, size = [], 0
    for line in lines:
        parts.append(line)
        size += len(line)
        if size >= PERIOD_SIZE:
            break
    return "".join(parts) * (TEXT_SIZE // size or 1)


def make_near_misses(
    make_value: MakeValue, count: int, template: str, extra_entries: tuple[str, ...] = ()
) -> Callable[[ValueGenerator], Inputs]:
    """Returns a generator of `count` values, and of lines that each contain a similar value."""

    def generate(generator: ValueGenerator) -> Inputs:
        rng = generator.rng
        entries = [make_value(generator) for _ in range(count)]
        lines = (
            template.format(
                time=generator.make_timestamp(),
                word=generator.make_word(),
                number=rng.randrange(10**5),
                value=rng.choice(entries) if rng.random() < MATCH_RATE else make_value(generator),
            )
            for _ in itertools.count()
        )
        return [*extra_entries, *entries], join_to_size(lines)

    return generate


def read_capitalized_words() -> list[str]:
    words = DICTIONARY.read_text().split()
    return [word for word in words if word.isascii() and word.isalpha() and word.istitle()]


def make_names(generator: ValueGenerator) -> Inputs:
    words = read_capitalized_words()
    short_names = generator.rng.sample([word for word in words if 2 <= len(word) <= 3], 400)
    long_names = generator.rng.sample([word for word in words if len(word) > 3], 29_600)
    return short_names + long_names, read_prose()


def make_dictionary(_: ValueGenerator) -> Inputs:
    return DICTIONARY.read_text().split(), read_prose()


def make_phrases(generator: ValueGenerator) -> Inputs:
    prose = read_prose()
    lines = [line.split() for line in generator.rng.sample(prose.splitlines(), 200_000)]
    return [" ".join(words[1:5]) for words in lines if len(words) >= 6][:50_000], prose


def make_source_lines(generator: ValueGenerator) -> Inputs:
    paths = sorted(Path("/usr/include").rglob("*.h"))
    text = join_to_size(path.read_bytes().decode("ascii", "ignore") for path in paths)
    lines = sorted({line for line in text[:PERIOD_SIZE].split("\n") if len(line) >= 20})
    return generator.rng.sample(lines, len(lines) // 10), text


def make_hex_dump(generator: ValueGenerator) -> Inputs:
    rng = generator.rng
    entries = [rng.randbytes(rng.randint(8, 16)).hex() for _ in range(100_000)]
    return entries, join_to_size(rng.randbytes(500).hex() + "\n" for _ in itertools.count())


def make_token(generator: ValueGenerator) -> str:
    return base64.b64encode(generator.rng.randbytes(30)).decode()


def make_base64_tokens(generator: ValueGenerator) -> Inputs:
    entries = [make_token(generator) for _ in range(100_000)]
    lines = (base64.b64encode(generator.rng.randbytes(600)).decode() for _ in itertools.count())
    return entries, join_to_size(line + "\n" for line in lines)


def make_numeric_id(generator: ValueGenerator) -> str:
    digit_count = generator.rng.randint(5, 9)
    return str(generator.rng.randrange(10 ** (digit_count - 1), 10**digit_count))


def make_email_address(generator: ValueGenerator) -> str:
    domain = generator.rng.choice(["mail.example.com", "example.org", generator.make_domain()])
    return f"{generator.make_word()}.{generator.make_word()}@{domain}"


def make_uuid(generator: ValueGenerator) -> str:
    return str(uuid.UUID(bytes=generator.rng.randbytes(16), version=4))


def make_mac_address(generator: ValueGenerator) -> str:
    return generator.rng.randbytes(6).hex(":")


def make_phone_number(generator: ValueGenerator) -> str:
    return f"+44{generator.rng.randrange(10**9, 10**10)}"


def make_path(generator: ValueGenerator) -> str:
    names = (generator.make_word() for _ in range(generator.rng.randint(1, 4)))
    return f"/srv/{'/'.join(names)}/{generator.rng.choice(['index.js', 'README.md', 'main.c'])}"


def make_ticket_id(generator: ValueGenerator) -> str:
    return f"CVE-{generator.rng.randint(1999, 2026)}-{generator.rng.randrange(1000, 60000)}"


def make_ipv6_address(generator: ValueGenerator) -> str:
    groups = (f"{generator.rng.randrange(1 << 16):x}" for _ in range(generator.rng.randint(1, 4)))
    return f"2001:db8:{generator.rng.randrange(1 << 16):x}::{':'.join(groups)}"


def make_user_name(generator: ValueGenerator) -> str:
    return f"{generator.make_word()}{generator.rng.randrange(1000)}"


def make_mixed_indicator(generator: ValueGenerator) -> str:
    makers = [generator.make_ip, generator.make_domain, generator.make_sha256, generator.make_url]
    return generator.rng.choice(makers)()


LOG = '{time} level=info user={word} value="{value}" bytes={number}\n'
CSV = "{number},{time},{value},{word}\n"
SHAPES = [
    Shape("names", "30,000 personal names, 400 of them short, in prose", make_names),
    Shape(
        "capitalized",
        "every third capitalized word, in prose",
        lambda _: (read_capitalized_words()[::3], read_prose()),
    ),
    Shape("tally", "`--tally` of a dictionary, in prose", make_dictionary, ("--tally",)),
    Shape("numbers", "1M IDs of 5 to 9 digits", make_near_misses(make_numeric_id, 10**6, CSV)),
    Shape("source", "source lines in source", make_source_lines),
    Shape("hex", "100,000 hex strings in a hex dump", make_hex_dump),
    Shape("base64", "100,000 base64 tokens in base64", make_base64_tokens),
    Shape("emails", "200,000 e-mail addresses", make_near_misses(make_email_address, 200_000, CSV)),
    Shape("uuids", "200,000 UUIDs", make_near_misses(make_uuid, 200_000, LOG)),
    Shape("macs", "10,000 MAC addresses", make_near_misses(make_mac_address, 10_000, LOG)),
    Shape("phones", "100,000 phone numbers", make_near_misses(make_phone_number, 100_000, CSV)),
    Shape("paths", "50,000 paths with three file names", make_near_misses(make_path, 50_000, LOG)),
    Shape("tickets", "5,000 CVE numbers", make_near_misses(make_ticket_id, 5_000, LOG)),
    Shape("ipv6", "100,000 IPv6 addresses", make_near_misses(make_ipv6_address, 100_000, LOG)),
    Shape("users", "100,000 user names", make_near_misses(make_user_name, 100_000, LOG)),
    Shape("phrases", "50,000 four-word phrases, in prose", make_phrases),
    Shape(
        "mixed",
        "100,000 addresses, domains, digests and URLs",
        make_near_misses(make_mixed_indicator, 100_000, LOG),
    ),
    Shape(
        "header",
        "100,000 digests below a comment and a header",
        make_near_misses(
            ValueGenerator.make_sha256, 100_000, LOG, ('# Known files, "level=2": 2026-11', "hash")
        ),
    ),
]


def get_arguments(context: Context, shape: Shape) -> Command:
    """Writes the inputs of `shape` unless they are cached, and returns grep's arguments."""
    directory = context.cache / "shapes"
    directory.mkdir(exist_ok=True)
    list_path, data_path = directory / f"{shape.name}.list", directory / f"{shape.name}.data"
    if not list_path.exists():  # It is written last, after the data is complete.
        entries, text = shape.generate(ValueGenerator(seed=1))
        data_path.write_text(text)
        list_path.write_text("\n".join(entries) + "\n")
    return [*shape.options, "-f", list_path, data_path]


def make_shapes_table(context: Context) -> str:
    rows = []
    for shape in SHAPES:
        arguments = get_arguments(context, shape)
        riddle = time_fastest_run(context.make_grep_command("-F", *arguments))
        row = [shape.description, format_milliseconds(riddle.seconds), "", ""]
        if shape.options == ("-c",) and not context.skip_peers:
            peers: dict[str, Command] = {
                "ripgrep": ["rg", "--no-config", "-j1"],
                "GNU grep": ["grep"],
                "ugrep": ["ugrep", "-J1"],
            }
            timings = time_peers(
                {name: [*peer, "-F", *arguments] for name, peer in peers.items()}, 10
            )
            for name, timing in timings.items():
                check_agreement(f"{shape.name}, {name}", riddle.output, timing.output)
            name, best = next(iter(timings.items()))
            row = format_comparison_row(shape.description, riddle, name, best)
        print(*row, sep="  ", flush=True)
        rows.append(row)
    return format_table(["shape", "ms", "best peer, ms", "speed-up"], rows)


def generate_command_rows(context: Context) -> Iterator[CommandRow]:
    for shape in SHAPES:
        yield CommandRow(shape.name, ["grep", "-j1", "-F", *get_arguments(context, shape)])


TABLES = {"shapes": make_shapes_table}
COMMAND_ROWS = {"shapes": generate_command_rows}
