import pickle

import pytest
import riddle


@pytest.mark.parametrize("convert", [int, str])
def test_no_false_negatives_and_few_false_positives(convert):
    keys = [convert(number) for number in range(-20_000, 20_000)]
    seen = riddle.BloomFilter(capacity=5000, rate=0.01, seed=1)
    seen.update([None, *keys[::2]])
    assert all(seen.isin(keys[::2]))
    assert sum(seen.isin(keys[1::2])) < 250
    assert seen.isin(keys) == [key in seen for key in keys]
    assert seen.measure().estimated_count == pytest.approx(20_000, rel=0.05)


def test_add_says_whether_a_key_is_new():
    seen = riddle.BloomFilter(100, 1e-9)
    assert [seen.add(key) for key in ["é", "é".encode(), 1, "1"]] == [True, False, True, True]
    seen.update([None])
    assert seen.isin(["", None]) == [False, None]


def test_saving_and_pickling():
    seen = riddle.BloomFilter(100, 1e-9)
    seen.add("a")
    seen.save("seen")
    for copy in [riddle.BloomFilter.load("seen"), pickle.loads(pickle.dumps(seen))]:
        assert type(copy) is riddle.BloomFilter
        assert copy.isin(["a", "b"]) == [True, False]
    with open("seen", "r+b") as file:
        file.truncate(100)
    with pytest.raises(riddle.Error, match="^seen: .*truncated"):
        riddle.BloomFilter.load("seen")


def test_loading_another_kind_of_file_names_the_cause():
    riddle.List(["a"]).save("names.riddle")
    with pytest.raises(riddle.Error, match="^names.riddle: not a saved BloomFilter"):
        riddle.BloomFilter.load("names.riddle")


@pytest.mark.parametrize("arguments", [(0, 0.1), (10, 0), (10, 0.9), (2**62, 0.1), (-1, 0.1)])
def test_impossible_sizes(arguments):
    with pytest.raises(ValueError, match="capacity"):
        riddle.BloomFilter(*arguments)
