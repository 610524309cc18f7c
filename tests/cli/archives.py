"""Builds compressed files and archives in memory."""

import gzip
import io
import struct
import subprocess
import tarfile
import tempfile
import zipfile
import zlib
from pathlib import Path

BGZF_END_MARKER = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def make_bgzf(data, block_size=65280):
    blocks = []
    for offset in range(0, len(data), block_size):
        body = gzip.compress(data[offset : offset + block_size], 1)[10:]
        blocks.append(BGZF_END_MARKER[:16] + struct.pack("<H", 17 + len(body)) + body)
    return b"".join(blocks) + BGZF_END_MARKER


def make_tar(members, tar_format=tarfile.PAX_FORMAT):
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w", format=tar_format) as archive:
        for name, content in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(content)
            archive.addfile(header, io.BytesIO(content))
    return output.getvalue()


def make_tgz(members):
    return gzip.compress(make_tar(members), 1)


def make_zip(members, method=zipfile.ZIP_DEFLATED):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


def make_rar(members):
    """RAR 4 with stored members; no free program writes this format."""

    def make_header(header_type, flags, fields):
        header = struct.pack("<BHH", header_type, flags, 7 + len(fields)) + fields
        return struct.pack("<H", zlib.crc32(header) & 0xFFFF) + header

    archive = b"Rar!\x1a\x07\x00" + make_header(0x73, 0, bytes(6))
    for name, content in members.items():
        size, crc = len(content), zlib.crc32(content)
        fields = struct.pack("<IIBIIBBHI", size, size, 3, crc, 0, 20, 0x30, len(name), 0o100644)
        archive += make_header(0x74, 0x8000, fields + name.encode()) + content
    return archive + make_header(0x7B, 0, b"")


def make_rar5(members):
    """RAR 5 with stored members."""

    def encode_numbers(*numbers):
        encoded = bytearray()
        for number in numbers:
            while number > 127:
                encoded.append(number & 127 | 128)
                number >>= 7
            encoded.append(number)
        return bytes(encoded)

    def make_header(fields):
        header = encode_numbers(len(fields)) + fields
        return struct.pack("<I", zlib.crc32(header)) + header

    archive = b"Rar!\x1a\x07\x01\x00" + make_header(encode_numbers(1, 0, 0))
    for name, content in members.items():
        fields = encode_numbers(2, 2, len(content), 4, len(content), 0o100644)
        fields += struct.pack("<I", zlib.crc32(content)) + encode_numbers(0, 1, len(name))
        archive += make_header(fields + name.encode()) + content
    return archive + make_header(encode_numbers(5, 4, 0))


def make_with_command(command, members):
    """Runs `command ARCHIVE NAME...` in a directory that holds the members."""
    with tempfile.TemporaryDirectory() as directory:
        for name, content in members.items():
            path = Path(directory, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        arguments = [*command.split(), "archive.out", *members]
        environment = {"LC_ALL": "C.UTF-8", "PATH": "/usr/bin:/bin"}
        subprocess.run(arguments, cwd=directory, env=environment, check=True)
        return Path(directory, "archive.out").read_bytes()


def flip_bit(data, offset):
    return data[:offset] + bytes([data[offset] ^ 16]) + data[offset + 1 :]
