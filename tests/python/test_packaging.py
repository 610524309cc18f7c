"""Installs the package in each way, in a new environment outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from harness import ROOT

SYSTEM_PYTHON = "/usr/bin/python3"
# It needs each library that is loaded on first use, and prints the path of every loaded library.
PROGRAM = """
import bz2, pathlib, riddle, zipfile
pathlib.Path("feed").write_text("||bad.test^\\n@@||good.bad.test^\\n")
with zipfile.ZipFile("logs.zip", "w") as archive:
    archive.writestr("log.bz2", bz2.compress(b"good.bad.test c2.bad.test"))
matches = riddle.List.load("feed", "domain").search("logs.zip")
assert [match.text for match in matches] == ["c2.bad.test"]
assert pathlib.Path(riddle.__file__).with_name("_core.pyi").exists()
print(*{line.split()[-1] for line in open("/proc/self/maps") if ".so" in line})
"""


def run(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A repository of the working tree's files."""
    directory = tmp_path_factory.mktemp("source") / "riddle"
    names = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in names.splitlines():
        if (ROOT / name).is_file():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, directory / name)
    git = ["git", "-C", directory, "-c", "user.name=test", "-c", "user.email=test@example.test"]
    for arguments in [["init", "-q"], ["add", "."], ["commit", "-qm", "Test"]]:
        run(*git, *arguments)
    return directory


@pytest.fixture(autouse=True)
def isolate_from_the_checkout(monkeypatch, checkout):
    # With the release build's flags and relative paths, ccache already has the library's objects.
    for name, value in {
        "CMAKE_C_COMPILER_LAUNCHER": "ccache",
        "CC": os.environ.get("CC", "cc"),
        "CCACHE_DEPEND": "1",
        "CCACHE_BASEDIR": checkout.parent.parent,
        "TMPDIR": checkout.parent,  # where pip clones a git URL
        "SKBUILD_BUILD_DIR": "build/wheel",
        "CMAKE_ARGS": "-DRIDDLE_WERROR=ON" if os.environ.get("CI") else "",
    }.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{Path(sys.executable).parent}")


def build_with_pip(python, *arguments):
    # pip cannot fetch scikit-build-core without an index, so this interpreter's is used.
    run(python, "-m", "pip", *arguments, "--quiet", "--no-build-isolation")


def create_environment(python, *options):
    run(python, "-m", "venv", "--without-pip", *options, "environment")
    return Path("environment/bin/python").absolute()


@pytest.mark.parametrize("source", ["{}", "git+file://{}"])
def test_installing_from_source(checkout, source):
    python = create_environment(sys.executable, "--system-site-packages")
    build_with_pip(python, "install", source.format(checkout))
    assert "/environment/" in run(python, "-c", PROGRAM)
    assert run("git", "status", "--porcelain", cwd=checkout) == ""


def test_a_repaired_wheel_carries_its_libraries(checkout):
    build_with_pip(sys.executable, "wheel", checkout, "--wheel-dir=built")
    run(sys.executable, "-m", "auditwheel", "repair", *Path("built").iterdir())
    [wheel] = Path("wheelhouse").iterdir()
    assert wheel.match("riddle_match-*-cp311-abi3-manylinux*.whl")
    assert "riddle/py.typed" in zipfile.ZipFile(wheel).namelist()
    python = create_environment(SYSTEM_PYTHON)
    run(sys.executable, "-m", "pip", "--python", python, "install", wheel)
    libraries = [Path(path) for path in run(python, "-c", PROGRAM).split()]
    for name in ["archive", "psl", "isal", "zstd", "lz4", "idn2", "unistring"]:
        directories = {path.parent.name for path in libraries if path.name.startswith(f"lib{name}")}
        assert directories == {"riddle_match.libs"}, name
