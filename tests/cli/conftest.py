import pytest
from harness import RIDDLE, run


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    """Riddle's key a, openssl's key b, and certificates for localhost and the client `one`."""
    directory = tmp_path_factory.mktemp("keys")
    for command in [
        [RIDDLE, "keygen", "-o", directory / "a", "--bits=2048"],
        ["openssl", "genrsa", "-traditional", "-out", directory / "b.key", "2048"],
        ["openssl", "pkey", "-in", directory / "b.key", "-pubout", "-out", directory / "b.pub"],
        [RIDDLE, "cert", "--host", "localhost", "--client", "one", "-o", directory / "certs"],
    ]:
        # A test that expects a key to be rejected would also pass if the key were missing.
        result = run(command)
        assert result.status == 0, result.err
    for name in ["a.key", "a.pub", "b.key", "b.pub", "certs/ca.pem", "certs/server.pem"]:
        assert b"-----BEGIN " in (directory / name).read_bytes()
    return directory
