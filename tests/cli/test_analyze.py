import json
import random
from collections import Counter
from xml.etree import ElementTree

import pytest
from harness import assert_error, riddle


def analyze(keys, *options):
    text = keys if isinstance(keys, bytes) else "\n".join(map(str, keys)).encode()
    result = json.loads(riddle("analyze", "--json", "--seed=1", *options, stdin=text).out)
    for family in result["families"]:
        del family["ns_per_key"]
    return result | {family["name"]: family for family in result["families"]}


def test_multiples_of_4_expose_division():
    result = analyze(range(0, 4096, 4), "--buckets", "1024")
    assert (result["division"]["verdict"], result["division"]["empty_buckets"]) == ("uneven", 768)
    assert result["keyed"]["verdict"] == "like random"
    assert result["multiplication"]["verdict"] == "very even"
    assert result["theory"]["empty_buckets"] == pytest.approx(1024 * (1 - 1 / 1024) ** 1024)


@pytest.mark.parametrize("buckets", [2, 7, 1000, 4096, 100_000])
def test_random_keys_pass_and_are_counted_rightly(buckets):
    rng = random.Random(buckets)
    keys = [rng.randbytes(12).hex() for _ in range(5000)]
    result = analyze(keys, f"--buckets={buckets}")
    chains = Counter(sum(ord(c) << 7 * i for i, c in enumerate(k[::-1])) % buckets for k in keys)
    assert result["radix"]["colliding_pairs"] == sum(n * (n - 1) // 2 for n in chains.values())
    assert result["radix"]["longest_chain"] == max(chains.values())
    for name in ["multiplication", "mid-square", "matrix", "dot-product", "keyed"]:
        assert result[name]["verdict"] == "like random"
        assert sum(result[name]["chains"]) == buckets
    assert sum(result["theory"]["chains"]) == pytest.approx(buckets)


def test_files_as_they_come():
    clean = analyze([1, 16, -3, 400])
    assert clean["key_type"] == "integer" and clean["keyed"]["verdict"] == "too few keys"
    messy = "1\r\n\r\n 0x10\r\n-3 \r\n400\r\n16\r\n".encode("utf-16")
    assert analyze(messy)["division"] == clean["division"] and analyze(messy)["repeats"] == 1
    assert_error(riddle("analyze", stdin=b"id\n1\n2\n3\n4\n"), b"but not 'id'")
    assert analyze(b"id\n1\n2\n3\n4\n", "--strings")["keys"] == 5
    assert_error(riddle("analyze"), b"no keys")
    assert_error(riddle("analyze", "--buckets=1", stdin=b"1\n"), b"give 2 to")


def test_the_text_and_the_chart():
    result = riddle("analyze", "--svg", "chart.svg", stdin=b"<a>\n&b\n")
    assert result.out.startswith(b"2 string keys in 2 buckets: load factor 1.000\n")
    assert "keyed: " in "".join(ElementTree.parse("chart.svg").getroot().itertext())
    assert_error(riddle("analyze", "--svg", "no/chart.svg", stdin=b"a\n"), b"No such file")
