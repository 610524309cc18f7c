"""The installed programs do their jobs, and the package is one that Debian's tools can manage."""

import os
import re
import tarfile
from pathlib import Path

from tools import COMMANDS, LIBRARIES, ROOT, SOVERSION, list_files, read_dynamic_entries, run


def test_the_example_in_the_readme(prefix: Path) -> None:
    example = re.search(r"\$ \./dev run (.*)\n([^`]+)", (ROOT / "README.md").read_text())
    assert example
    output = run(prefix / "bin/riddle", *example[1].split(), cwd=prefix / "share/doc/riddle")
    assert output == example[2]


def test_the_spark_example_is_ready_to_run(prefix: Path) -> None:
    example = prefix / "share/doc/riddle/examples/spark"
    assert os.access(example / "local-cluster", os.X_OK)
    assert not list(example.rglob("__pycache__"))


def test_helpers_are_found_through_a_link_on_the_path(prefix: Path, tmp_path: Path) -> None:
    Path("riddle").symlink_to(prefix / "bin/riddle")
    Path("empty").touch()
    assert run("riddle", "sum", "empty", PATH=tmp_path) == run("sha256sum", "empty")
    assert run("riddle", "help", "pull", PATH=tmp_path).startswith("Usage: riddle pull ")


def test_libraries_that_load_on_first_use_are_found(prefix: Path) -> None:
    Path("log").write_text("ant\nbee\n")
    with tarfile.open("logs.tbz", "w:bz2") as archive:
        archive.add("log")
    assert run(prefix / "bin/riddle", "grep", "-h", "bee", "logs.tbz") == "bee\n"


def test_only_the_helpers_load_the_slow_libraries(prefix: Path) -> None:
    assert list_files(prefix / "bin") == {"riddle", "riddle-crypto", "riddle-net"}
    needed = " ".join(read_dynamic_entries(prefix / "bin/riddle", "NEEDED"))
    assert "libzstd" in needed
    assert not re.search("crypto|ssl|curl|event|pcap", needed)


def test_the_package_depends_on_what_it_loads(package: Path) -> None:
    depends = run("dpkg-deb", "--field", package, "Depends")
    for library in "c6", "curl", "idn2", "isal", "lzma", "pcap", "ssl", "zstd":
        assert re.search(rf"\blib{library}\S* \(>= ", depends)
    assert "libarchive13" in depends


def test_the_package_announces_its_libraries(package: Path) -> None:
    assert run("dpkg-deb", "--info", package, "triggers") == "activate-noawait ldconfig\n"
    for name in LIBRARIES:
        assert f"lib{name} {SOVERSION} riddle (>= " in run("dpkg-deb", "--info", package, "shlibs")


def test_the_package_recommends_what_a_static_link_needs(package: Path) -> None:
    recommends = run("dpkg-deb", "--field", package, "Recommends").strip().split(", ")
    assert {"libidn2-dev", "libssl-dev", "libzstd-dev"} <= set(recommends)


def test_the_package_has_its_files_where_debian_looks(from_package: Path) -> None:
    share = from_package / "share"
    assert (share / "doc/riddle/copyright").read_text() == (ROOT / "LICENSE").read_text()
    assert (share / "zsh/vendor-completions/_riddle").is_file()
    pages = {f"riddle-{name}.1.gz" for name in [*COMMANDS, "crypto", "net"]}
    assert list_files(share / "man/man1") == pages | {"riddle.1.gz"}


def test_the_package_has_no_rpath(from_package: Path) -> None:
    binaries = [*from_package.glob("bin/*"), *from_package.rglob("*.so")]
    assert len(binaries) >= 6
    for binary in binaries:
        assert (
            read_dynamic_entries(binary, "RPATH") | read_dynamic_entries(binary, "RUNPATH") == set()
        )
