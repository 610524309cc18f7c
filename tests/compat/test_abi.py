"""An incompatible change of the shared libraries' ABI needs a new soname."""

import shutil

import pytest
from abi import INCLUDE, describe_abi, find_incompatibilities, get_baseline_path, list_exports
from harness import BUILD


def test_the_abi_is_compatible_with_the_baseline_of_its_soname(tmp_path):
    baseline = get_baseline_path(BUILD)
    assert baseline.exists(), "the soname is new: run ./dev update-abi"
    describe_abi(list_exports(BUILD), INCLUDE, tmp_path / "current.abi")
    report = find_incompatibilities(baseline, tmp_path / "current.abi")
    assert not report, f"{report}\nIncrement RIDDLE_SOVERSION, and run ./dev update-abi."


@pytest.mark.parametrize(
    ("old", "new", "is_compatible"),
    [
        ("} riddle_status;", "RIDDLE_ERROR_NEW = 999 } riddle_status;", True),
        ("RIDDLE_ERROR_MEMORY,", "RIDDLE_ERROR_NEW, RIDDLE_ERROR_MEMORY,", False),
        ("} riddle_bytes;", "int flags; } riddle_bytes;", False),
        ("riddle_version(void)", "riddle_version(int format)", False),
    ],
)
def test_the_check_classifies_a_change(tmp_path, old, new, is_compatible):
    include = shutil.copytree(INCLUDE, tmp_path / "include")
    exports = ["riddle_version", "riddle_entries_add"]
    describe_abi(exports, include, tmp_path / "old.abi")
    header = include / "riddle/base.h"
    assert old in header.read_text()
    header.write_text(header.read_text().replace(old, new))
    describe_abi(exports, include, tmp_path / "new.abi")
    assert (
        find_incompatibilities(tmp_path / "old.abi", tmp_path / "new.abi") == ""
    ) == is_compatible


def test_the_check_reports_a_removed_function(tmp_path):
    describe_abi(["riddle_version", "riddle_kernel_name"], INCLUDE, tmp_path / "old.abi")
    describe_abi(["riddle_version"], INCLUDE, tmp_path / "new.abi")
    assert "riddle_kernel_name" in find_incompatibilities(
        tmp_path / "old.abi", tmp_path / "new.abi"
    )
