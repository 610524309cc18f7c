"""Describes the shared libraries' ABI. `./dev update-abi` runs this file to record a baseline.

The description comes from a stub that is compiled from the public headers, with one pointer for
each exported function. The libraries therefore need no debug information, and the definitions of
opaque types stay out of the baseline.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

DIRECTORY = Path(__file__).resolve().parent
INCLUDE = DIRECTORY.parents[1] / "include"


def get_baseline_path(build: Path) -> Path:
    soname = (build / "lib/libriddle.so").readlink()
    return DIRECTORY / f"{soname}.abi"


def list_exports(build: Path) -> list[str]:
    libraries = (build / "lib").rglob("libriddle*.so")
    command = ["nm", "--dynamic", "--defined-only", "--just-symbols", *map(str, libraries)]
    return sorted(set(subprocess.check_output(command, text=True).split()))


def describe_abi(exports: list[str], include: Path, output: Path) -> None:
    headers = sorted(path.name for path in (include / "riddle").glob("*.h"))
    source = "".join(f"#include <riddle/{header}>\n" for header in headers)
    source += "".join(f"typeof({name}) *abi_{name};\n" for name in exports)
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "abi.c").write_text(source)
        compile_stub = ["cc", "-std=c23", "-gdwarf-4", "-shared", f"-I{include}", "abi.c"]
        subprocess.run([*compile_stub, "-o", "abi.so"], cwd=directory, check=True)
        omitted = ["show-locs", "corpus-path", "comp-dir-path", "architecture", "elf-needed"]
        abidw = ["abidw", *(f"--no-{detail}" for detail in omitted), "abi.so"]
        output.write_bytes(subprocess.check_output(abidw, cwd=directory))


def find_incompatibilities(baseline: Path, current: Path) -> str:
    """Returns abidiff's report. Added functions and enumerators, and renames, are compatible."""
    command = ["abidiff", "--no-added-syms", str(baseline), str(current)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return (
        f"status {result.returncode}\n{result.stdout}{result.stderr}" if result.returncode else ""
    )


def record_baseline(build: Path) -> None:
    baseline = get_baseline_path(build)
    describe_abi(list_exports(build), INCLUDE, baseline)
    for obsolete in set(DIRECTORY.glob("*.abi")) - {baseline}:
        obsolete.unlink()


if __name__ == "__main__":
    record_baseline(Path(sys.argv[1]))
