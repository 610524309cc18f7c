"""Programs that were written for release 0.4.0 compile without warnings and give its results."""

from pathlib import Path

import pytest
from harness import BUILD, ROOT, Result, run

SOURCES = Path(__file__).resolve().parent / "v0.4.0"
C11, CXX11 = "cc -std=c11", "c++ -x c++ -std=c++11"
# What release 0.4.0 printed.
SEEDED_HASHES = b"da265b18fc3a73b6\n9d0f7250a443166b\n7b3268102a6ca619\n"


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compile_program(compiler, name):
    libraries = [BUILD / "lib/libriddle.so", BUILD / "lib/crypto/libriddle-crypto.so"]
    flags = ["-Wall", "-Wextra", "-Wpedantic", f"-I{ROOT}/include"]
    flags += [f"-Wl,-rpath,{library.parent}" for library in libraries]
    result = run([*compiler.split(), *flags, SOURCES / f"{name}.c", "-x", "none", *libraries])
    assert (result.status, result.err.decode()) == (0, "")
    return "./a.out"


@pytest.mark.parametrize("compiler", [C11, CXX11])
@pytest.mark.parametrize("area", ["matching", "containers", "hashing", "crypto"])
def test_every_public_name(compiler, area):
    program = compile_program(compiler, f"use_{area}")
    assert run([program]) == Result(0, SEEDED_HASHES if area == "hashing" else b"")


def test_the_matcher_example():
    command = [compile_program(C11, "example_matcher"), "sun", "sunset", "settle"]
    assert run(command, b"sunsettle\n") == Result(0, b"0 sun\n0 sunset\n3 settle\n")


def test_the_map_example():
    command = [compile_program(C11, "example_map"), "be", "is"]
    assert run(command, b"to be or not to be\n") == Result(0, b"4 different words\nbe: 2\nis: 0\n")


def test_the_bloom_example():
    program = compile_program(C11, "example_bloom")
    assert run([program, "seen", "ant"]) == Result(0, b"ant: new\n")
    assert run([program, "seen", "ant", "bee"]) == Result(0, b"ant: probably seen\nbee: new\n")
