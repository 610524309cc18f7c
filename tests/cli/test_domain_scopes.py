"""Domain entries for one name alone (=a.test), and for its subdomains alone (=*.a.test)."""

import itertools
import random

import pytest
from feeds import assert_matches, build_list, dump_entries, join_lines
from harness import riddle

NAMES = [
    ".".join([*labels, "test"])
    for count in range(1, 5)
    for labels in itertools.product(["a", "bb", "ccc"], repeat=count)
]
ZONE_HEADER = "$TTL 1h\n@ IN SOA ns.example. admin.example. 1 2 3 4 5\n"


@pytest.mark.parametrize("kind", ["domain", "mixed"])
def test_scopes(kind):
    text = "=A.test\n=*.b.test\n=*.zip\n"
    matching = ["a.test", "a%2Etest", "x.b.test", "y.x.b.test", "x" * 300 + ".b.test", "x.zip"]
    other = ["x.a.test", "x%2Ea.test", "x" * 300 + ".a.test", "b.test", "notb.test"]
    assert_matches(text, ["--kind", kind], matching, other)
    assert dump_entries(text, "--kind", kind) == ["=a.test", "=*.b.test", "=*.zip"]
    keys = ["a.test", "eve@a.test", "http://x.b.test/", "=a.test", "=*.b.test"]
    for options in [[], ["--bloom=1e-6"]]:
        assert build_list(text, "--kind", kind, *options).status == 0
        result = riddle("check", "list.riddle", *keys, "x.a.test", "eve@b.test", "=*.a.test")
        assert result.out == join_lines(keys)


def find_zone_action(rules, name):
    """The rule for the name itself prevails, and then the longest wildcard."""
    labels = name.split(".")
    triggers = [name] + [".".join(["*", *labels[i:]]) for i in range(1, len(labels))]
    return next((rules[trigger] for trigger in triggers if trigger in rules), None)


@pytest.mark.parametrize("seed", range(3))
def test_zone_against_an_oracle(seed):
    rng = random.Random(seed)
    rules = {
        prefix + name: rng.choice([".", ".", "rpz-passthru."])
        for name in NAMES
        for prefix in ["", "*."]
        if rng.random() < 0.4
    }
    zone = ZONE_HEADER + "".join(f"{name} CNAME {action}\n" for name, action in rules.items())
    names = [f"query {name} " + "x" * 64 for name in NAMES]
    blocked = [line for line in names if find_zone_action(rules, line.split()[1]) == "."]
    assert_matches(zone, ["--kind=domain"], blocked, sorted(set(names) - set(blocked)))


def test_a_top_level_rule_covers_its_subdomains():
    assert dump_entries(ZONE_HEADER + ".zip CNAME .\n", "--kind=domain") == ["=*.zip"]


def test_name_and_wildcard_are_one_entry():
    zone = ZONE_HEADER + "a.test CNAME .\n*.a.test CNAME .\nb.test CNAME .\n"
    zone += "ok.a.test CNAME rpz-passthru.\n"
    dumped = dump_entries(zone, "--kind=domain")
    assert dumped == ["a.test", "=b.test", "@@||=ok.a.test^"]
    assert_matches("\n".join(dumped), ["--kind=domain"], ["x.ok.a.test", "b.test"], ["ok.a.test"])
