"""Keys, signatures, sealing and primes, against openssl and python3-cryptography."""

import hashlib
import json
import os
import random
import struct
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from harness import ROOT, Result, assert_error, riddle, run, write

CHUNK_SIZE = 65536
PSS = ["-sha256", "-sigopt", "rsa_padding_mode:pss"]


def openssl(*arguments):
    result = run(["openssl", *arguments])
    assert result.status == 0, result.err
    return result.out


def test_keygen():
    assert riddle("keygen", "-o", "k").status == 0
    assert os.stat("k.key").st_mode & 0o777 == 0o600
    assert openssl("pkey", "-in", "k.key", "-pubout") == Path("k.pub").read_bytes()
    digest = hashlib.sha256(openssl("pkey", "-in", "k.key", "-pubout", "-outform", "DER"))
    for name in ["k.key", "k.pub"]:
        info = json.loads(riddle("info", "--json", name).out)
        assert (info["bits"], info["exponent"]) == (3072, 65537)
        assert info["fingerprint"] == digest.hexdigest()
    assert_error(riddle("keygen", "-o", "k"), b"never overwritten")
    assert_error(riddle("keygen", "-o", "weak", "--bits=2047"), b"2048 to")
    for algorithm in ["RSA -pkeyopt rsa_keygen_bits:1024", "ED25519"]:
        openssl("genpkey", "-algorithm", *algorithm.split(), "-out", "unsupported")
        assert_error(riddle("sign", "--key=unsupported", "k.pub"), b"not an RSA key of 2048")


def test_passphrase():
    right, wrong = write("right", b"\xef\xbb\xbfopen sesame\r\n"), write("wrong", b"x\n")
    riddle("keygen", "-o", "k", "--bits=2048", "--passphrase-file", right)
    openssl("pkey", "-in", "k.key", "-passin", "pass:open sesame")
    assert riddle("sign", "--key=k.key", "--passphrase-file", right, "k.pub").status == 0
    assert_error(riddle("sign", "--key=k.key", "--passphrase-file", wrong, "k.pub"), b"wrong")
    assert_error(riddle("sign", "--key=k.key", "k.pub", start_new_session=True), b"no terminal")
    assert_error(riddle("keygen", "-o", "j", "--passphrase", "secret"), b"no arguments")


@pytest.mark.parametrize("threads", ["-j1", "-j5"])
def test_key_is_valid_with_any_thread_count(threads):
    assert riddle("keygen", "-o", "k", "--bits=2048", threads).status == 0
    assert b"is valid" in openssl("pkey", "-in", "k.key", "-check", "-noout")


@pytest.mark.parametrize(
    "form",
    [
        "rsa -traditional -aes128 -passout pass:x",
        "rsa -traditional -outform DER",
        "pkcs8 -topk8 -v2 des3 -passout pass:x",
        "pkcs8 -topk8 -scrypt -outform DER -passout pass:x",
    ],
)
def test_private_key_formats(keys, form):
    openssl(*form.split(), "-in", keys / "a.key", "-out", "key")
    key_options = ["--key=key", "--passphrase-file", write("passphrase", b"x\n")]
    sealed = riddle("seal", "--key", keys / "b.pub", *key_options, "-o-", stdin=b"data").out
    assert unseal_with_python(sealed, keys / "a.key") == b"data"
    assert riddle("unseal", *key_options, "-o-", stdin=sealed) == Result(0, b"data")


def get_fingerprint(path, *options):
    result = riddle("info", "--json", *options, path)
    assert result.status == 0, result.err
    return json.loads(result.out)["fingerprint"]


@pytest.mark.parametrize("structure", ["-RSAPublicKey_out", "-pubout"])
@pytest.mark.parametrize("encoding", ["PEM", "DER"])
def test_public_key_formats(keys, structure, encoding):
    openssl("rsa", "-in", keys / "a.key", structure, "-outform", encoding, "-out", "key")
    assert get_fingerprint("key") == get_fingerprint(keys / "a.pub")
    assert riddle("sign", "--key", keys / "a.key", write("data", b"x")).status == 0
    assert riddle("verify", "--key=key", "data").status == 0


def test_pem_files_with_certificates(keys):
    certificate = openssl("req", "-x509", "-key", keys / "b.key", "-subj", "/CN=b")
    key = (keys / "a.key").read_bytes()
    encrypted = openssl("pkcs8", "-topk8", "-in", keys / "a.key", "-passout", "pass:x")
    passphrase = ["--passphrase-file", write("passphrase", b"x")]
    for pem in [
        certificate + key,
        key + certificate,
        certificate * 2 + encrypted,
        (b"Bag Attributes\n" + certificate + b"Key Attributes\n" + key).replace(b"\n", b"\r\n"),
    ]:
        write("bundle", pem)
        assert get_fingerprint("bundle", *passphrase) == get_fingerprint(keys / "a.pub")
        assert riddle("sign", "--key=bundle", *passphrase, write("data", b"x")).status == 0
        assert_error(riddle("seal", "--key", keys / "a.pub", "-o", "bundle"), b"never overwritten")
    assert get_fingerprint(write("only", certificate)) == get_fingerprint(keys / "b.pub")
    assert_error(riddle("info", write("truncated", certificate + key[:500])), b"not a key")
    assert_error(riddle("seal", "--key", write("two", certificate * 2), "-o-"), b"several keys")


@pytest.mark.parametrize("generator", ["genrsa", "ecparam -genkey -name secp384r1"])
def test_cert_keeps_a_key_that_openssl_made(generator):
    os.mkdir("certs")
    key = write("certs/server.key", openssl(*generator.split()))
    assert riddle("cert", "--host=a", "-o", "certs").status == 0
    public = openssl("pkey", "-in", key, "-pubout")
    assert openssl("x509", "-in", "certs/server.pem", "-noout", "-pubkey") == public
    write(key, public)
    assert_error(riddle("cert", "--host=a", "-o", "certs"), b"server.key")


@pytest.mark.parametrize("size", [0, 5, 300_000])
def test_signatures_both_ways(keys, size):
    write("data", b"x" * size)
    assert riddle("sign", "--key", keys / "a.key", "data").status == 0
    salt = ["-sigopt", "rsa_pss_saltlen:32"]
    openssl("dgst", *PSS, *salt, "-verify", keys / "a.pub", "-signature", "data.sig", "data")
    openssl("dgst", *PSS, "-sign", keys / "b.key", "-out", "data.sig", "data")
    assert riddle("verify", "--key", keys / "b.pub", "data") == Result(0, b"data: OK\n")
    assert riddle("verify", "--key", keys / "a.pub", "data").status == 1
    assert riddle("verify", "--key", keys / "b.pub", write("data", b"y" * (size + 1))).status == 1
    assert_error(riddle("sign", "--key", keys / "a.pub", "data"), b"this is a public key")


def unseal_with_python(sealed, key_path):
    key = serialization.load_pem_private_key(key_path.read_bytes(), None)
    public = key.public_key().public_bytes(
        serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    magic, version, count = struct.unpack_from("<8sII", sealed)
    assert (magic, version) == (b"\x89RSEALD\n", 1)
    offset, wrapped = 16, {}
    for _ in range(count):
        fingerprint, size = struct.unpack_from("<32sI", sealed, offset)
        wrapped[fingerprint] = sealed[offset + 36 : offset + 36 + size]
        offset += 36 + size
    oaep = padding.OAEP(padding.MGF1(hashes.SHA256()), hashes.SHA256(), None)
    cipher = AESGCM(key.decrypt(wrapped[hashlib.sha256(public).digest()], oaep))
    header, data = hashlib.sha256(sealed[:offset]).digest(), b""
    for index, start in enumerate(range(offset, len(sealed), CHUNK_SIZE + 16)):
        chunk = sealed[start : start + CHUNK_SIZE + 16]
        nonce = index.to_bytes(11, "big") + bytes([len(chunk) < CHUNK_SIZE + 16])
        data += cipher.decrypt(nonce, chunk, header)
    return data


def seal(keys, data):
    return riddle("seal", "--key", keys / "a.pub", "--key", keys / "b.pub", "-o-", stdin=data).out


@pytest.mark.parametrize(
    "size",
    [0, 1, CHUNK_SIZE - 1, CHUNK_SIZE, 2 * CHUNK_SIZE + 1, 3 * CHUNK_SIZE, 20 * CHUNK_SIZE + 1],
)
def test_sealing(keys, size):
    data = random.Random(size).randbytes(size)
    sealed = write("sealed", seal(keys, data))
    for name in ["a.key", "b.key"]:
        assert unseal_with_python(Path(sealed).read_bytes(), keys / name) == data
        assert riddle("unseal", "--key", keys / name, sealed, "-o", "out").status == 0
        assert Path("out").read_bytes() == data and os.stat("out").st_mode & 0o777 == 0o600


def test_modified_sealed_file(keys):
    data = random.Random(1).randbytes(3 * CHUNK_SIZE + 9)
    sealed, chunk_stride = seal(keys, data), CHUNK_SIZE + 16
    body_offset = len(sealed) - 3 * chunk_stride - 25
    chunks = [
        sealed[offset : offset + chunk_stride]
        for offset in range(body_offset, len(sealed), chunk_stride)
    ]
    offsets = [
        0,
        8,
        12,
        20,
        48,
        60,
        body_offset - 1,
        body_offset,
        body_offset + chunk_stride - 1,
        len(sealed) - 1,
    ]
    variants = [
        sealed[:offset] + bytes([sealed[offset] ^ 1]) + sealed[offset + 1 :] for offset in offsets
    ]
    variants += [
        sealed[:offset]
        for offset in [*offsets, body_offset + chunk_stride, body_offset + 3 * chunk_stride]
    ]
    variants += [
        sealed + b"\0",
        sealed[:body_offset] + b"".join([chunks[1], chunks[0], *chunks[2:]]),
    ]
    for variant in variants:
        assert riddle("unseal", "--key", keys / "a.key", "-o", "out", stdin=variant).status
        assert os.listdir() == []
        piped = riddle("unseal", "--key", keys / "a.key", "-o-", stdin=variant)
        assert piped.status and data.startswith(piped.out) and len(piped.out) % CHUNK_SIZE == 0
    sealed_for_a = riddle("seal", "--key", keys / "a.pub", "-o-").out
    assert (
        b"not sealed for this key"
        in riddle("unseal", "--key", keys / "b.key", "-o-", stdin=sealed_for_a).err
    )


def test_sealed_files_open_in_every_version():
    samples = ROOT / "tests/samples"
    opened = riddle(
        "unseal", "--key", samples / "test-only.key", samples / "version1.sealed", "-o-"
    )
    assert opened == Result(0, b"sealed by version 1\n")


def test_primes():
    numbers = range(2, 1200)
    primes = {n for n in numbers if all(n % d for d in range(2, n))}
    expected = "".join(f"{n} is {'prime' if n in primes else 'composite'}\n" for n in numbers)
    assert riddle("prime", *map(str, numbers)) == Result(1, expected.encode())
    assert riddle("prime", hex(2**521 - 1)).status == 0
    assert riddle("prime", "0", "1").out.count(b"neither prime nor composite") == 2
    assert riddle("prime", "--fermat", "341", "2").out == (
        b"341 is composite (Fermat witness 3)\n2 is probably prime\n"
    )
    for bits in [2, 3, 8, 17, 300]:
        prime = int(riddle("prime", "--generate", str(bits)).out)
        assert prime.bit_length() == bits and b"is prime" in openssl("prime", str(prime))
    for invalid in ["", "1.5", "0x", "12 ", hex(2**8192)]:
        assert_error(riddle("prime", invalid), b"invalid number")


def test_mistakes_that_would_lose_data_are_rejected(keys):
    key, public = write("k.key", (keys / "a.key").read_bytes()), keys / "a.pub"
    assert_error(riddle("seal", "--key", public, "-o", key), b"never overwritten")
    assert_error(riddle("seal", "--key", public, keys / "b.pub", "-o", "out"), b"its own --key")
    both = write("both", public.read_bytes() + (keys / "b.pub").read_bytes())
    assert_error(riddle("seal", "--key", both, "-o", "out"), b"several keys")
    assert_error(riddle("seal", "--key=-", "-o", "out"), b"standard input")
    write("certs-ca.key", (keys / "certs-ca.key").read_bytes())
    assert_error(riddle("cert", "--host=a", "-o", "certs"), b"remove the key")
