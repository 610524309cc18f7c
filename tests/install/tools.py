"""Runs the tools that a user of the installed product has."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RIDDLE_BUILD", ROOT / "build/package"))
CONSUMER = Path(__file__).resolve().parent / "consumer"
# No variable of the caller's, such as LD_LIBRARY_PATH or CFLAGS, may help a test to pass.
ENVIRONMENT = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"}
# For a build that tests only the build system, and so need not be fast at run time.
UNOPTIMIZED = "-DCMAKE_C_FLAGS_RELEASE=-O0"
LIBRARIES = ["riddle", "riddle-io", "riddle-crypto"]
(SOVERSION,) = re.findall(r"set\(RIDDLE_SOVERSION (\d+)", (ROOT / "CMakeLists.txt").read_text())
COMMANDS = re.findall(r"^## (.*)", (ROOT / "docs/commands.md").read_text(), re.MULTILINE)


def run(*command: str | Path, cwd: Path | None = None, quiet: bool = False, **env: object) -> str:
    """Returns the output of a command that must succeed and, if `quiet`, give no warning."""
    process = subprocess.run(
        command,
        cwd=cwd,
        env=ENVIRONMENT | {name: str(value) for name, value in env.items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=1200,
    )
    assert process.returncode == 0, process.stdout + process.stderr
    assert not (quiet and process.stderr), process.stderr
    return process.stdout


def build(source: Path, directory: Path, *options: str) -> None:
    run("cmake", "-S", source, "-B", directory, *options, quiet=True)
    run("cmake", "--build", directory, "--parallel", str(os.cpu_count()))


def find_library_directory(prefix: Path) -> Path:
    (archive,) = prefix.rglob("libriddle.a")
    return archive.parent


def read_dynamic_entries(binary: Path, tag: str) -> set[str]:
    return set(re.findall(rf"\({tag}\).*\[(.*)\]", run("readelf", "--dynamic", binary)))


def list_files(directory: Path) -> set[str]:
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if not path.is_dir()}


def get_long_options(prefix: Path, command: str) -> set[str]:
    help_text = run(prefix / "bin/riddle", "help", command)
    return set(re.findall(r"^  (?:-\w, |    )(--[\w-]+)", help_text, re.MULTILINE))
