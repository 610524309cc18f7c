"""The installed libraries and headers, and other projects' builds against them."""

import re
from pathlib import Path

import pytest
from tools import (
    CONSUMER,
    LIBRARIES,
    ROOT,
    SOVERSION,
    UNOPTIMIZED,
    build,
    find_library_directory,
    list_files,
    read_dynamic_entries,
    run,
)

HEADERS = sorted(path.name for path in (ROOT / "include/riddle").glob("*.h"))
STRICT = "-Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wundef -Wcast-qual"
CORE_DEPENDENCIES = {"idn2", "psl", "unistring"}
CONSUMERS = {
    "riddle": ("domain.c", "listed\n"),
    "riddle-io": ("source.c", "decoded\n"),
    "riddle-crypto": ("prime.c", "prime\n"),
}


def read_global_symbols(library: Path, *options: str) -> set[str]:
    output = run("nm", "--defined-only", "--extern-only", "--just-symbols", *options, library)
    return set(output.split())


def loads_library(program: Path, name: str) -> bool:
    return f"lib{name}.so.{SOVERSION}" in read_dynamic_entries(program, "NEEDED")


@pytest.mark.parametrize("name", LIBRARIES)
def test_sonames_and_symbols(prefix: Path, name: str) -> None:
    shared = find_library_directory(prefix) / f"lib{name}.so"
    assert read_dynamic_entries(shared, "SONAME") == {f"lib{name}.so.{SOVERSION}"}
    exported = read_global_symbols(shared, "--dynamic")
    in_archive = read_global_symbols(shared.with_suffix(".a"))
    assert exported and exported <= in_archive
    assert {symbol for symbol in in_archive if not symbol.startswith("riddle_")} == set()


def test_the_exports_are_what_the_headers_declare(from_package: Path) -> None:
    text = "".join(path.read_text() for path in from_package.glob("include/riddle/*.h"))
    declared = set(re.findall(r"^RIDDLE_API [^(]*?(riddle_\w+)\(", text, re.MULTILINE))
    libraries = find_library_directory(from_package).glob("*.so")
    exported = [name for path in libraries for name in read_global_symbols(path, "--dynamic")]
    assert sorted(exported) == sorted(declared)


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize(
    "compiler", ["cc -std=c11", "cc -std=c23", "c++ -std=c++11", "c++ -std=c++23"]
)
def test_a_header_compiles_alone(from_package: Path, compiler: str, header: str) -> None:
    Path("alone.c").write_text(f"#include <riddle/{header}>\n" * 2)
    flags = [*STRICT.split(), f"-I{from_package}/include"]
    run(*compiler.split(), *flags, "-O2", "-c", "alone.c", quiet=True)


def test_every_export_links_from_cpp(from_package: Path) -> None:
    libraries = sorted(find_library_directory(from_package).glob("*.so"))
    names = [name for path in libraries for name in read_global_symbols(path, "--dynamic")]
    Path("all.cpp").write_text(
        "".join(f"#include <riddle/{header}>\n" for header in HEADERS)
        + "".join(f"auto *use_{name} = &{name};\n" for name in names)
        + "int main() {}\n"
    )
    run("c++", f"-I{from_package}/include", "all.cpp", *libraries, quiet=True)


@pytest.mark.parametrize("name", CONSUMERS)
@pytest.mark.parametrize("static", [[], ["--static"]], ids=["shared", "static"])
def test_pkg_config(prefix: Path, name: str, static: list[str]) -> None:
    source, output = CONSUMERS[name]
    libraries = find_library_directory(prefix)
    flags = run(
        "pkg-config", "--cflags", "--libs", *static, name, PKG_CONFIG_PATH=libraries / "pkgconfig"
    )
    assert f"-I{prefix}/" in flags and f"-L{prefix}/" in flags
    if static and name == "riddle-io":
        # Debian has no static ISA-L, so only Riddle's own libraries can be linked statically.
        run("cc", CONSUMER / source, *re.sub(r"(?<!\S)-l(riddle\S*)", r"-l:lib\1.a", flags).split())
    else:
        run("cc", *static, CONSUMER / source, *flags.split())
    assert run("./a.out", LD_LIBRARY_PATH=libraries) == output
    assert loads_library(Path("a.out"), name) != bool(static)


def test_the_examples_build(from_package: Path) -> None:
    libraries = find_library_directory(from_package)
    flags = run(
        "pkg-config", "--cflags", "--libs", "riddle-io", PKG_CONFIG_PATH=libraries / "pkgconfig"
    )
    examples = list(from_package.glob("share/doc/riddle/examples/*.c"))
    assert len(examples) == len(list(ROOT.glob("examples/*.c"))) > 0
    for example in examples:
        run(
            "cc",
            "-std=c11",
            "-Wall",
            "-Wextra",
            example,
            *flags.split(),
            "-o",
            example.stem,
            quiet=True,
        )


def check_consumer(directory: Path) -> None:
    for target, output in ("riddle", "listed\n"), ("io", "decoded\n"), ("crypto", "prime\n"):
        for suffix in "", "_shared":
            program = directory / f"uses_{target}{suffix}"
            assert run(program) == output
            assert loads_library(program, "riddle") == bool(suffix)


def test_find_package(prefix: Path, tmp_path: Path) -> None:
    build(CONSUMER, tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert f"riddle_DIR:PATH={prefix}/" in Path("CMakeCache.txt").read_text()
    check_consumer(tmp_path)


def test_only_the_io_component_needs_the_decompressors(from_package: Path, tmp_path: Path) -> None:
    options = [f"-DCMAKE_PREFIX_PATH={from_package}", "-DZSTD_LIBRARY=OFF"]
    with pytest.raises(AssertionError, match=r"'io'\s+needs\s+the\s[^.]*libzstd"):
        build(CONSUMER, tmp_path / "consumer", *options)
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(core C)\nfind_package(riddle REQUIRED)\n"
    )
    build(tmp_path, tmp_path / "core", *options)


def test_fetch_content(git_url: str, tmp_path: Path) -> None:
    directory = tmp_path / "build"
    build(CONSUMER, directory, f"-DRIDDLE_URL={git_url}", "-GUnix Makefiles")
    check_consumer(directory)
    assert (
        run(directory / "uses_libriddle") == run(directory / "uses_libriddle_shared") == "listed\n"
    )

    # Riddle leaves the project's flags, build directory and installation alone.
    flags = (directory / "CMakeFiles/uses_riddle.dir/flags.make").read_text()
    assert re.search(r"^C_DEFINES = $", flags, re.MULTILINE)
    assert re.search(r"^C_FLAGS = $", flags, re.MULTILINE)
    assert not {"compile_commands.json", "CPackConfig.cmake"} & list_files(directory)
    run("cmake", "--install", directory, "--prefix", tmp_path / "usr")
    assert list_files(tmp_path / "usr") == {"bin/uses_riddle"}


def test_the_core_library_has_few_dependencies(tmp_path: Path) -> None:
    directory, prefix = tmp_path / "build", tmp_path / "usr"
    build(ROOT, directory, "-DRIDDLE_PROGRAMS=OFF", UNOPTIMIZED)
    # Whatever a build searches for leaves its name in the cache.
    cache = (directory / "CMakeCache.txt").read_text()
    searched = re.findall(r"^(\w+)_LIBRARY:FILEPATH", cache, re.MULTILINE)
    assert {name.lower() for name in searched} <= CORE_DEPENDENCIES
    assert not re.search(r"^(PKG_CONFIG|OPENSSL|_?Python)", cache, re.MULTILINE)

    run("cmake", "--install", directory, "--prefix", prefix)
    assert not [
        path for path in list_files(prefix) if re.search("^bin/|crypto|riddle-io|source.h", path)
    ]
    needed = read_dynamic_entries(find_library_directory(prefix) / "libriddle.so", "NEEDED")
    names = {name.split(".")[0].removeprefix("lib") for name in needed}
    assert names - {"c", "m"} <= CORE_DEPENDENCIES
    for header in prefix.glob("include/riddle/*.h"):
        run("cc", f"-I{prefix}/include", "-fsyntax-only", "-xc", header, quiet=True)
    with pytest.raises(AssertionError, match="No component '(crypto|io)'"):
        build(CONSUMER, tmp_path / "consumer", f"-DCMAKE_PREFIX_PATH={prefix}")
