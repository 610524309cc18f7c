"""What every benchmark needs: the programs, the input files and the options of this run."""

import gzip
import random
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import workloads
from timing import Command

DATA_SIZE = 128_000_000
DOCS_DIRECTORY = Path(__file__).resolve().parent.parent / "docs"


@dataclass(frozen=True)
class Workload:
    name: str
    entries: Path
    data: Path


@dataclass(frozen=True)
class Context:
    build: Path  # the directory of the programs
    cache: Path  # the directory of the generated inputs
    workload_names: list[str] = field(default_factory=list)
    entry_counts: list[int] = field(default_factory=list)
    real_paths: list[Path] = field(default_factory=list)  # a list, then logs
    skip_peers: bool = False
    update_docs: bool = False

    @property
    def riddle(self) -> Path:
        return self.build / "riddle"

    def make_grep_command(self, *arguments: str | Path, threads: int = 1) -> Command:
        return [self.riddle, "grep", f"-j{threads}", *arguments]

    def compile_list(self, source: Path, *options: str) -> Path:
        """Returns the path of the compiled list, which the next call overwrites."""
        path = self.cache / "compiled.riddle"
        subprocess.run([self.riddle, "build", *options, source, "-o", path], check=True)
        return path

    def get_workload(self, name: str, entry_count: int) -> Workload:
        directory = self.cache / str(entry_count)
        directory.mkdir(parents=True, exist_ok=True)
        workload = Workload(name, directory / f"{name}.list", directory / f"{name}.data")
        if name == "real":
            self.write_real_workload(entry_count, workload)
        elif not workload.entries.exists():  # It is written last, after the data is complete.
            workloads.write_workload(name, entry_count, DATA_SIZE, workload.entries, workload.data)
        return workload

    def write_real_workload(self, entry_count: int, workload: Workload) -> None:
        list_text, *logs = (
            gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            for path in self.real_paths
        )
        text = b"".join(logs)
        workload.data.unlink(missing_ok=True)
        workload.data.write_bytes(text * -(-DATA_SIZE // len(text)))
        entries = list_text.splitlines()
        random.Random(1).shuffle(entries)
        workload.entries.write_bytes(b"\n".join(entries[:entry_count]) + b"\n")

    def get_digest_list(self, entry_count: int) -> Path:
        """Returns a list of random 128-bit values in hexadecimal."""
        path = self.cache / f"digests-{entry_count}.list"
        if not path.exists() or path.stat().st_size != 33 * entry_count:
            with path.open("wb") as output:
                script = f"head -c {16 * entry_count} /dev/urandom | basenc --base16 -w32"
                subprocess.run(script, shell=True, stdout=output, check=True)
        return path


def check_agreement(label: str, riddle_output: bytes | None, peer_output: bytes | None) -> None:
    """Exits if Riddle failed, or if the peer finished and printed a different count."""
    if riddle_output is None or (
        peer_output is not None and int(peer_output or b"0") != int(riddle_output)
    ):
        raise SystemExit(f"{label}: Riddle printed {riddle_output!r}, the peer {peer_output!r}")
