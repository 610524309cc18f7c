"""The list, the data and the result in an object store: moto's S3, on loopback."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest
from cluster import Cluster, compile_list, run_single_process
from harness import compress, make_numbered_lines, write
from moto.server import ThreadedMotoServer
from pyarrow.fs import FileSelector, S3FileSystem
from riddle_spark.errors import JobError


@dataclass(frozen=True)
class Bucket:
    name: str
    endpoint: str
    store: S3FileSystem

    def make_uri(self, key: str) -> str:
        settings = f"scheme=http&endpoint_override={self.endpoint}&region=us-east-1"
        return f"s3a://{self.name}/{key}?{settings}"

    def upload(self, *names: str) -> None:
        for name in names:
            with self.store.open_output_stream(f"{self.name}/{name}", compression=None) as copy:
                copy.write(Path(name).read_bytes())

    def read_result(self) -> dict[str, bytes]:
        everything = FileSelector(f"{self.name}/out", allow_not_found=True, recursive=True)
        paths = sorted(info.path for info in self.store.get_file_info(everything))
        return {Path(path).name: self.store.open_input_file(path).read() for path in paths}

    def grep(self, cluster: Cluster, *options: str) -> None:
        locations = [
            "-f",
            self.make_uri("list.riddle"),
            "--output",
            self.make_uri("out"),
            self.make_uri("data"),
        ]
        cluster.run(*options, "--split-size=16K", *locations)


@pytest.fixture
def bucket() -> Iterator[Bucket]:
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = "{}:{}".format(*server.get_host_and_port())
    store = S3FileSystem(
        scheme="http", endpoint_override=endpoint, region="us-east-1", allow_bucket_creation=True
    )
    created = Bucket(uuid.uuid4().hex, endpoint, store)
    store.create_dir(created.name)
    compile_list(b"99 of\n7 of\n")
    created.upload("list.riddle")
    yield created
    server.stop()


@pytest.mark.parametrize("options", [[], ["-H"], ["--tally"]])
def test_result(cluster: Cluster, bucket: Bucket, options: list[str]) -> None:
    files = [
        write("data/a b+%41", b"7 of \xff\r\n7 of"),
        write("data/big", make_numbered_lines(2000)),
        write("data/day=1/empty", b""),
        write("data/day=1/log.gz", compress("gzip", make_numbered_lines(20000))),
    ]
    bucket.upload(*files, write("data/_temporary/0", b"7 of\n"))
    bucket.grep(cluster, *options)
    result = bucket.read_result()
    assert result.pop("_SUCCESS") == b""
    expected = run_single_process(*options, files=files)
    assert b"".join(result.values()) == expected.replace(
        bytes(Path.cwd()), f"s3://{bucket.name}".encode()
    )


def test_a_truncated_archive_is_named(cluster: Cluster, bucket: Bucket) -> None:
    bucket.upload(write("data/cut.gz", compress("gzip", make_numbered_lines(100))[:-20]))
    with pytest.raises(JobError, match=f"riddle: s3://{bucket.name}/data/cut.gz: .*gzip"):
        bucket.grep(cluster)
    assert bucket.read_result() == {}
