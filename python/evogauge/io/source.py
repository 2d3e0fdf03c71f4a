"""Loads a path, an open file or standard input: bytes, decompression and decoding."""

import importlib
import io
import os
import re
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any
lazy import lzma
lazy import zlib

from evogauge._base.errors import InputError
from evogauge.io.options import MAX_UNPACKED_BYTES, check_limit

type FileSource = str | os.PathLike[str] | IO[Any]

SAMPLE_SIZE = 2**18
_COMPRESSION = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<lzma>\xfd7zXZ)|(?P<bz2>BZh.(1AY&SY|\x17rE8P))")


@dataclass(frozen=True)
class Source:
    """One decompressed file. If it `is_partial`, `content` is its start and `path` has all."""

    name: str
    content: bytes
    path: Path | None = None
    encoding: str | None = None
    is_partial: bool = False

    @cached_property
    def data(self) -> bytes:
        return self.path.read_bytes() if self.path and self.is_partial else self.content

    @cached_property
    def head(self) -> bytes:
        """The start of `data`, without a UTF-8 byte-order mark, for format signatures."""
        return self.content[: 2**16].removeprefix(b"\xef\xbb\xbf")

    @cached_property
    def text(self) -> str:
        """The decoded `data`, with LF line ends."""
        try:
            text = self.data.decode(self.encoding or "utf-8-sig")
        except LookupError:
            raise InputError(f"unknown encoding {self.encoding!r}", self.name) from None
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text:
            reason = f"it is not {self.encoding or 'UTF-8'} text; try encoding cp1252 or utf-16"
            raise InputError(reason, self.name, None, [{"encoding": ...}])
        return re.sub(r"\r(?:\r?\n)?", "\n", text) if "\r" in text else text


def get_source_name(file: FileSource) -> str:
    if isinstance(file, str | os.PathLike):
        return "standard input" if file == "-" else os.fsdecode(file)
    return name if isinstance(name := getattr(file, "name", None), str) else "the open file"


def _read_stream(stream: Any, name: str) -> Any:
    chunks, size = [], 0
    while chunk := stream.read(2**20):
        check_limit(size := size + len(chunk), MAX_UNPACKED_BYTES, "size in bytes", name)
        chunks.append(chunk)
    return chunk.join(chunks)


def _decompress_bytes(data: bytes, name: str) -> bytes:
    if not (match := _COMPRESSION.match(data)):
        return data
    stream = importlib.import_module(str(match.lastgroup)).open(io.BytesIO(data))
    try:
        return bytes(_read_stream(stream, name))
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"the compressed data is corrupt: {error}", name) from None


def load_source(file: FileSource, encoding: str | None = None) -> Source:
    """Read `file`: a path, ``"-"`` for standard input, or an open text or binary file."""
    name, path = get_source_name(file), None
    if file == "-" or not isinstance(file, str | os.PathLike):
        if (stream := getattr(sys.stdin, "buffer", sys.stdin) if file == "-" else file) is None:
            raise InputError("standard input is closed")
        if isinstance(data := _read_stream(stream, name), str):
            return Source(name, data.encode())
    else:
        size = (path := Path(file).expanduser()).stat().st_size
        check_limit(size, MAX_UNPACKED_BYTES, "size in bytes", name)
        with path.open("rb") as stream:
            data = stream.read(SAMPLE_SIZE) + stream.readline(SAMPLE_SIZE)
            is_plain = not (encoding or _COMPRESSION.match(data) or b"\r\r" in data[:4096])
            if is_plain and data.endswith(b"\n") and len(data) < size:
                return Source(name, data, path, is_partial=True)
            data += _read_stream(stream, name)
    return Source(name, _decompress_bytes(data, name), path, encoding)
