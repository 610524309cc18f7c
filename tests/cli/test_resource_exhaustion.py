"""Without memory, disk space or a standard stream, a command exits with 2 and loses no data."""

import os
import resource
import shutil
import signal
import struct
from pathlib import Path

import pytest
from harness import SANITIZED, assert_error, compress, riddle, write

LOADER_FAILED = 127
MIN_KILOBYTES = 4_000  # With less, the kernel may fail to map the program, and kill it.
NAMES = b"".join(b"n%d.test\n" % number for number in range(50_000))
PRINTING_COMMANDS = [
    "grep -f list.riddle names",
    "grep --kind=domain --column=1 --tally -f names.xz names.zst",
    "report -f list.riddle --csv names",
    "join -f list.riddle --field=1 --no-header names",
    "replace -f list.riddle --mask names",
    "extract --kind=ip few",
    "check list.riddle n7.test",
    "dump list.riddle",
    "info list.riddle",
    "info a.pub",
    "uniq -c names",
    "analyze --seed=1 --svg=- few",
    "plan -n 1M -p 1%",
    "sum names",
    "sum -c sums",
    "files sums names",
    "verify --key=a.pub names",
    "unseal --key=a.key sealed -o -",
    "prime 7",
]
REPLACING_COMMANDS = [
    "build --kind=domain names -o old",
    "build --bloom=0.01 names -o old",
    "diff --kind=domain --added few list.riddle -o old",
    "analyze few --svg old",
    "sign --key=a.key names -o old",
    "seal --key=a.pub names -o old",
    "unseal --key=a.key sealed -o old",
]
WITHOUT_ALLOCATIONS = ["plan -n 1M -p 1%"]
STDIN_COMMANDS = [
    "grep -f list.riddle",
    "grep -f names -f - names",
    "join -f list.riddle --field=1",
    "replace -f list.riddle --mask",
    "extract",
    "check list.riddle",
    "build - -o old",
    "uniq",
    "analyze",
    "sum",
    "sign --key=a.key - -o old",
    "verify --key=a.pub --signature=names.sig -",
    "seal --key=a.pub -o old",
    "unseal --key=a.key -o old",
]


@pytest.fixture(scope="module")
def inputs(keys, tmp_path_factory):
    directory = tmp_path_factory.mktemp("inputs")
    for name in ["a.key", "a.pub"]:
        shutil.copy(keys / name, directory)
    write(directory / "names", NAMES)
    write(directory / "few", NAMES[:1000] + b"\n192.0.2.1\n")
    write(directory / "names.xz", compress("xz", NAMES))
    write(directory / "names.zst", compress("zstd", NAMES))
    write(directory / "sums", riddle("sum", "names", cwd=directory).out)
    for command in [
        "build --kind=domain names -o list.riddle",
        "sign --key=a.key names",
        "seal --key=a.pub names -o sealed",
    ]:
        assert riddle(*command.split(), cwd=directory).status == 0
    return directory


@pytest.fixture(autouse=True)
def with_inputs(inputs, in_empty_directory):
    shutil.copytree(inputs, ".", dirs_exist_ok=True)
    write("old", b"old")


def with_limit(kind, size):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (size, size))}


def with_closed(fd):
    return {"preexec_fn": lambda: os.close(fd)}


def assert_no_data_loss():
    assert Path("old").read_bytes() == b"old"
    assert not list(Path().glob(".riddle-*"))


@pytest.mark.parametrize("command", PRINTING_COMMANDS)
def test_output_that_cannot_be_written(command):
    arguments = command.split()
    with open("/dev/full", "wb") as full:
        assert_error(riddle(*arguments, stdout=full), b"No space left")
    with open("out", "wb") as out:
        result = riddle(*arguments, stdout=out, **with_limit(resource.RLIMIT_FSIZE, 1))
        assert_error(result, b"File too large")
    assert_error(riddle(*arguments, **with_closed(1)), b"Bad file descriptor")
    reader, writer = os.pipe()
    os.close(reader)
    result = riddle(*arguments, stdout=writer)
    os.close(writer)
    assert (result.status, result.err) == (-signal.SIGPIPE, b"")


@pytest.mark.parametrize("command", [*REPLACING_COMMANDS, "keygen --bits=2048 -o new"])
def test_a_file_that_cannot_be_finished(command):
    before = set(os.listdir())
    result = riddle(*command.split(), **with_limit(resource.RLIMIT_FSIZE, 100))
    assert_error(result, b"File too large")
    assert_no_data_loss()
    assert set(os.listdir()) == before


@pytest.mark.parametrize("command", STDIN_COMMANDS)
def test_closed_standard_input(command):
    assert_error(riddle(*command.split(), **with_closed(0)), b"Bad file descriptor")
    assert_no_data_loss()


@pytest.mark.skipif(SANITIZED, reason="sanitizers reserve more address space than any limit")
@pytest.mark.parametrize("command", PRINTING_COMMANDS + REPLACING_COMMANDS)
def test_little_memory(command):
    arguments = command.split()
    expected = riddle(*arguments).out
    statuses = {}

    def succeeds(kilobytes):
        write("old", b"old")
        result = riddle(*arguments, **with_limit(resource.RLIMIT_AS, kilobytes << 10))
        if result.status == -signal.SIGSEGV:
            # ld.so itself crashes if its last allocation fails, in a range of a few kilobytes.
            result = riddle(*arguments, **with_limit(resource.RLIMIT_AS, (kilobytes - 32) << 10))
            assert result.status == LOADER_FAILED, f"crashed at {kilobytes} KiB"
        statuses[kilobytes] = result.status
        if result.status == 0 and command in REPLACING_COMMANDS:
            assert Path("old").read_bytes() != b"old"
        elif result.status == 0:
            assert result.out == expected
        elif result.status != LOADER_FAILED:
            assert_error(result, b"memory")
            assert_no_data_loss()
        return result.status == 0

    # The limits at which allocations fail depend on the sizes of the shared libraries, so they are
    # found by bisection: above the largest at which the loader fails, and below the first success.
    assert succeeds(256_000)
    low, high = MIN_KILOBYTES, 256_000
    while high - low > 32:
        middle = (low + high) // 2
        low, high = (low, middle) if succeeds(middle) else (middle, high)
    floor = max(
        (size for size, status in statuses.items() if status == LOADER_FAILED),
        default=MIN_KILOBYTES,
    )
    for kilobytes in range(floor, high, max(32, (high - floor) // 12)):
        succeeds(kilobytes)
    assert 2 in statuses.values() or command in WITHOUT_ALLOCATIONS, statuses


@pytest.mark.skipif(SANITIZED, reason="sanitizers reserve more address space than any limit")
@pytest.mark.parametrize("command", ["check --kind=domain many n7.test", "keygen --bits=2048 -o k"])
def test_threads_do_not_exhaust_the_address_space(command):
    write("many", NAMES * 8)
    assert riddle(*command.split(), "-j16", **with_limit(resource.RLIMIT_AS, 60 << 20)).status == 0


def test_links_lead_to_the_file_that_is_written():
    os.mkdir("sub")
    os.symlink("new", "sub/link")
    os.symlink(Path("sub/link").absolute(), "link")
    for entry in [b"ant\n", b"bee\n"]:
        assert riddle("build", "-", "-o", "link", stdin=entry).status == 0
        assert riddle("dump", "sub/new").out == entry
    os.symlink("loop", "loop")
    assert_error(riddle("build", "few", "-o", "loop"), b"symbolic links")
    assert_error(riddle("build", "few", "-o", "/dev/fd/1x"), b"No such file")


def test_a_link_that_the_kernel_rejects_is_not_followed():
    """As under fs.protected_symlinks, which a test cannot set. Here, 50 links exceed its 40."""
    os.symlink(".", "here")
    write("link25", b"original")
    for number in range(25):
        os.symlink(Path(f"here/link{number + 1}").absolute(), f"link{number}")
    assert_error(riddle("build", "few", "-o", "link0"), b"symbolic links")
    assert Path("link25").read_bytes() == b"original"


def test_a_replaced_file_keeps_its_acl():
    # Owner, one more user, group, mask, others: the mode shows 0640, but the group may not read.
    entries = [(1, 6, -1), (2, 4, os.getuid()), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(write("guarded", b""), "system.posix_acl_access", acl)
    except OSError:
        pytest.skip("the file system has no ACLs")
    assert riddle("build", "few", "-o", "guarded").status == 0
    assert os.getxattr("guarded", "system.posix_acl_access") == acl
