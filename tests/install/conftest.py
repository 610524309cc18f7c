"""Riddle, installed in each way that a user may choose, and always into a temporary directory."""

import shutil
from pathlib import Path

import pytest
from tools import BUILD, ROOT, UNOPTIMIZED, build, run


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def git_url(tmp_path_factory: pytest.TempPathFactory) -> str:
    """A repository of the working tree, so that changes are tested before they are committed."""
    directory = tmp_path_factory.mktemp("repository")
    git = ("git", f"--git-dir={directory}", f"--work-tree={ROOT}")
    run("git", "init", "--bare", "--initial-branch=main", directory)
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "-c", "user.name=test", "-c", "user.email=test@example.test", "commit", "-m", "Test")
    return directory.as_uri()


@pytest.fixture(scope="session")
def package() -> Path:
    (path,) = BUILD.glob("riddle_*.deb")
    return path


@pytest.fixture(scope="session")
def from_package(package: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    directory = tmp_path_factory.mktemp("package")
    run("dpkg-deb", "--extract", package, directory)
    return directory / "usr"


@pytest.fixture(scope="session")
def from_destdir(tmp_path_factory: pytest.TempPathFactory) -> Path:
    directory = tmp_path_factory.mktemp("destdir")
    run("cmake", "--install", BUILD, "--prefix", "/opt/riddle", DESTDIR=directory)
    return directory / "opt/riddle"


@pytest.fixture(scope="session")
def from_git(git_url: str, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The clone and its build are deleted before anything is run."""
    clone, prefix = tmp_path_factory.mktemp("clone"), tmp_path_factory.mktemp("prefix")
    run("git", "clone", git_url, clone)
    build(clone, clone / "build", UNOPTIMIZED)
    run("cmake", "--install", clone / "build", "--prefix", prefix)
    shutil.rmtree(clone)
    return prefix


@pytest.fixture(params=["from_package", "from_destdir", "from_git"])
def prefix(request: pytest.FixtureRequest) -> Path:
    installed: Path = request.getfixturevalue(request.param)
    return installed
