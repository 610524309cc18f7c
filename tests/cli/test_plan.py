import json
import math

import pytest
from harness import assert_error, riddle


def plan(arguments):
    return json.loads(riddle("plan", "--json", *arguments.split()).out)


@pytest.mark.parametrize("rate", [0.1, 0.01, 1e-6])
def test_the_classic_formulas(rate):
    classic, blocked = plan(f"-n 1000000 -p {rate}").values()
    assert classic["bits_per_key"] == pytest.approx(-math.log(rate) / math.log(2) ** 2, rel=0.01)
    assert classic["k"] == round(-math.log2(rate))
    assert 0.8 * rate < blocked["rate"] <= rate and 0.9 * rate < classic["rate"] <= rate
    assert plan(f"-p {rate} --bytes {blocked['bytes']}")["blocked"]["entries"] >= 1_000_000
    assert plan(f"-n 1M --bytes {blocked['bytes']}")["blocked"]["rate"] <= rate


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("-n 10M -p 0.1%", "-n 10000000 -p 0.001"),
        ("-n 1e9 --bytes 512MiB", "-n 1000000000 --bytes 536870912"),
        ("-n 2.5k --bytes 2kB", "-n 2500 --bytes 2000"),
        ("-n 1,000,000 -p 1/1000", "-n 1_000_000 -p 1e-3"),
        ("-n 1G --bytes 1.5g", "-n 1000m --bytes 1610612736B"),
    ],
)
def test_spellings(typed, plain):
    assert plan(typed) == plan(plain)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-n 10", b"exactly two of"),
        ("-n 0 -p 1%", b"invalid number of entries"),
        ("-n 1.5 -p 1%", b"invalid number of entries"),
        ("-n 10 -p 0,100%", b"invalid rate"),
        ("-n 10 -p nan", b"invalid rate"),
        ("-n 10 --bytes 1XB", b"invalid size"),
        ("-n 1e9 --bytes 1k", b"too small"),
        ("-n 1e15 -p 1%", b"at most 1 TiB"),
    ],
)
def test_bad_arguments(arguments, cause):
    assert_error(riddle("plan", *arguments.split()), cause)
