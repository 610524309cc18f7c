"""One cluster for all tests. They run under examples/spark/local-cluster, as ./dev runs them."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest
from cluster import Cluster
from pyspark import SparkContext

# Before any executor starts: the S3 client must ask only the tests' own server.
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true", AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="test"
)


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def cluster() -> Iterator[Cluster]:
    with SparkContext(appName="tests") as spark:
        assert spark.master.startswith("local-cluster[2,1,"), "run these with ./dev test spark"
        spark.setLogLevel("OFF")
        yield Cluster(spark)
