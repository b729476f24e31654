"""The zip: `model.json`, and a .npy member for each array in it. It knows nothing of models."""

import io
import json
import math
import os
import uuid
import zipfile
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ptmess._arrays import Array
from ptmess._stored import Stored

_DOCUMENT = "model.json"
# A file may unpack to this much, plus a multiple of its size. Deflate alone would allow a multiple of 1,000. Models
# usually pack at 2 to 1; the margin is for members of weight 0, whose values are all zeros.
_FREE_BYTES = 200 * 2**20
_MOST_RATIO = 50
# Parsing holds the JSON as bytes, as text and as strings, and makes a Python object and a pointer for each value.
_COPIES_OF_TEXT = 3
_BYTES_PER_VALUE = 80


class TooLargeError(ValueError):
    def __init__(self) -> None:
        super().__init__("it would unpack to far more than a model of its size")


class Reader:
    """Reads an open file, and refuses each part before it can take too much memory."""

    def __init__(self, file: BinaryIO) -> None:
        self._bytes_left = _FREE_BYTES + _MOST_RATIO * file.seek(0, os.SEEK_END)
        self._zip = zipfile.ZipFile(file)
        # zipfile unpacks bzip2 and LZMA without a limit.
        if any(x.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for x in self._zip.infolist()):
            raise ValueError("another kind of compression")

    def text(self) -> bytes:
        """The JSON, once it is known that parsing it is affordable."""
        size = self._zip.getinfo(_DOCUMENT).file_size
        self._spend(_COPIES_OF_TEXT * size)
        with self._zip.open(_DOCUMENT) as member:
            text = member.read(size)  # without a size, zipfile unpacks more than was declared
        self._spend(_BYTES_PER_VALUE * sum(text.count(mark) for mark in b",:[{"))
        return text

    def reserve_arrays(self) -> None:
        self._spend(sum(x.file_size for x in self._zip.infolist() if x.filename != _DOCUMENT))

    def with_arrays(self, section: Stored) -> Stored:
        """The section, with an array in place of each reference to one."""
        self.reserve_arrays()
        read = cache(self._array)  # many references to one member must not multiply it

        def resolve(value: Any) -> Any:
            if isinstance(value, list):
                return [resolve(item) for item in value]
            if not isinstance(value, dict):
                return value
            if isinstance(value.get("array"), str):
                return read(value["array"])
            return {key: resolve(item) for key, item in value.items()}

        return resolve(section)

    def _spend(self, n_bytes: int) -> None:
        self._bytes_left -= n_bytes
        if self._bytes_left < 0:
            raise TooLargeError

    def _array(self, name: str) -> Array:
        with self._zip.open(name) as member:
            if np.lib.format.read_magic(member) != (1, 0):
                raise ValueError(f"{name} is not a .npy file of version 1.0")
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
            # NumPy allocates what the header claims. An exact fit also reaches the end, where the checksum is verified.
            if math.prod(shape) * dtype.itemsize != self._zip.getinfo(name).file_size - member.tell():
                raise ValueError(f"the shape of {name} does not match its size")
            member.seek(0)
            return np.lib.format.read_array(member, allow_pickle=False)


def write_document(document: Stored, path: str | os.PathLike[str]) -> None:
    """Write beside `path` and then rename, so that a failure leaves an older file whole."""
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("x+b") as file:
            _pack(document, file, zipfile.ZIP_DEFLATED)
            if _packs_too_well(file):
                _pack(document, file, zipfile.ZIP_STORED)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def document_bytes(document: Stored) -> bytearray:
    """The file in memory. It is not compressed, as that takes most of the time of saving."""
    file = io.BytesIO()
    _pack(document, file, zipfile.ZIP_STORED)
    return bytearray(file.getbuffer())


def _packs_too_well(file: BinaryIO) -> bool:
    reader = Reader(file)
    try:
        reader.text()
        reader.reserve_arrays()
    except TooLargeError:
        return True
    return False


def _pack(document: Stored, file: BinaryIO, compression: int) -> None:
    file.seek(0)
    file.truncate()
    with zipfile.ZipFile(file, "w", compression, compresslevel=1) as archive:
        archive.writestr(_DOCUMENT, json.dumps(_write_arrays(document, archive, ()), allow_nan=False))


def _write_arrays(value: Any, archive: zipfile.ZipFile, keys: tuple[str, ...]) -> Any:
    """The value, with a reference in place of each array. A member is named after the keys that lead to it."""
    if isinstance(value, np.ndarray):
        name = "/".join(keys) + ".npy"
        with archive.open(name, "w", force_zip64=True) as member:
            np.lib.format.write_array(member, np.ascontiguousarray(value), version=(1, 0), allow_pickle=False)
        return {"array": name}
    if isinstance(value, dict):
        return {key: _write_arrays(item, archive, (*keys, key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_write_arrays(item, archive, (*keys, str(i))) for i, item in enumerate(value)]
    return value
