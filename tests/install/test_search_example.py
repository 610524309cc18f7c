"""examples/search.c, built against the installed libriddle-io, searches compressed files."""

import gzip
from pathlib import Path

from tools import find_library_directory, run


def test_a_compressed_hosts_file_and_log(prefix: Path) -> None:
    libraries = find_library_directory(prefix)
    flags = run(
        "pkg-config", "--cflags", "--libs", "riddle-io", PKG_CONFIG_PATH=libraries / "pkgconfig"
    )
    run("cc", "-std=c11", prefix / "share/doc/riddle/examples/search.c", *flags.split(), quiet=True)
    Path("hosts.gz").write_bytes(gzip.compress(b"0.0.0.0 bad.test # malware\n0.0.0.0 ads.test\n"))
    # Several chunks long, so that several threads search it.
    block = b"query good.test\n" * 100_000 + b"query bad.test\nquery ads.test\n"
    Path("log.gz").write_bytes(gzip.compress(block * 4))
    output = run("./a.out", "hosts.gz", "log.gz", LD_LIBRARY_PATH=libraries)
    assert output == "log.gz:bad.test\tmalware\nlog.gz:ads.test\t\n" * 4
