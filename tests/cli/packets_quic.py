"""Builds and encrypts QUIC Initial packets (RFC 9000, 9001, 9369), independently of Riddle."""

import struct

from cryptography.hazmat.primitives import hashes, hmac
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand

VERSION_1, VERSION_2, DRAFT_29 = 1, 0x6B3343CF, 0xFF00001D
# The salt, the prefix of the labels, and the type bits of an Initial packet.
PARAMETERS = {
    VERSION_1: ("38762cf7f55934b34d179ae6a4c80cadccbb7f0a", b"quic ", 0),
    VERSION_2: ("0dede3def700a6db819381be6e269dcbf9bd2ed9", b"quicv2 ", 1),
    DRAFT_29: ("afbfec289993d24c9e9786f19c6111e04390a899", b"quic ", 0),
}
SAMPLE_ID = bytes.fromhex("8394c8f03e515708")  # the connection ID of the RFCs' appendixes


def expand_label(secret, label, size):
    label = b"tls13 " + label
    info = struct.pack(">HB", size, len(label)) + label + b"\0"
    return HKDFExpand(hashes.SHA256(), size, info).derive(secret)


def derive_keys(version, connection_id, sender=b"client"):
    """Returns the packet key, the IV and the header protection key."""
    salt, prefix, _ = PARAMETERS[version]
    extractor = hmac.HMAC(bytes.fromhex(salt), hashes.SHA256())
    extractor.update(connection_id)
    secret = expand_label(extractor.finalize(), sender + b" in", 32)
    sizes = {b"key": 16, b"iv": 12, b"hp": 16}
    return [expand_label(secret, prefix + label, size) for label, size in sizes.items()]


def encode_varint(value):
    exponent = next(e for e in range(4) if value < 1 << (8 << e) - 2)
    return (value | exponent << (8 << exponent) - 2).to_bytes(1 << exponent, "big")


def build_crypto_frame(offset, data):
    return b"\6" + encode_varint(offset) + encode_varint(len(data)) + data


def build_initial(
    frames,
    version=VERSION_1,
    *,
    destination=SAMPLE_ID,
    source=b"",
    key_id=None,
    sender=b"client",
    number=0,
    number_size=2,
    token=b"",
):
    """The keys derive from `key_id`, which defaults to `destination`."""
    key, iv, header_key = derive_keys(version, key_id or destination, sender)
    frames = frames.ljust(4, b"\0")
    header = struct.pack(">BI", 0xC0 | PARAMETERS[version][2] << 4 | number_size - 1, version)
    header += bytes([len(destination)]) + destination + bytes([len(source)]) + source
    header += encode_varint(len(token)) + token + encode_varint(number_size + len(frames) + 16)
    number_bytes = number.to_bytes(8, "big")[-number_size:]
    nonce = (int.from_bytes(iv, "big") ^ number).to_bytes(12, "big")
    ciphertext = AESGCM(key).encrypt(nonce, frames, header + number_bytes)
    sample = ciphertext[4 - number_size :][:16]
    mask = Cipher(algorithms.AES(header_key), modes.ECB()).encryptor().update(sample)
    masked_number = bytes(a ^ b for a, b in zip(number_bytes, mask[1:], strict=False))
    return bytes([header[0] ^ mask[0] & 15]) + header[1:] + masked_number + ciphertext
