"""A state as a zip file: model.json, the arrays that it refers to, and a checksum of both."""

import hashlib
import io
import json
import os
import secrets
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np

from .._core import __version__, ensure_room
from .._input import Array
from .._state import NewerModelError, State, check_format
from .values import Decoder, Encoder

FilePath: TypeAlias = str | os.PathLike[str]

HEADER, CHECKSUM = "model.json", "sha256"
LIBRARY = "bayesfast"


def write_state(state: State, path: FilePath) -> None:
    encoder = Encoder()
    header = {"library": LIBRARY, "version": __version__} | encoder.encode(state, "")
    text = json.dumps(header, allow_nan=False, indent=1).encode()
    with _replacing(Path(path)) as file, zipfile.ZipFile(file, "w") as archive:
        checksum = hashlib.sha256(text)
        archive.writestr(_entry(HEADER), text)
        for name, array in encoder.arrays.items():
            content = _as_npy(array)
            checksum.update(content)
            archive.writestr(_entry(name), content)
        archive.writestr(_entry(CHECKSUM), checksum.hexdigest())


@contextmanager
def read_state(path: FilePath) -> Iterator[State]:
    """The state in a file. A failure to make sense of it in the ``with`` block is damage too."""
    # With the file read first, no later error can be the disk's.
    name = os.fspath(path)
    content = _read_if_zip(name)
    with _blaming(f"{name!r} is truncated or damaged"):
        members = _unpack(content)
        del content
        header = json.loads(members.get(HEADER, "null"))
    if not (isinstance(header, dict) and header.get("library") == LIBRARY):
        raise ValueError(f"{name!r} is a zip file, but not a saved bayesfast model.")
    # Before the checksum, which a later format may make differently.
    check_format(header.get("format"), repr(name))
    with _blaming(f"{name!r} is damaged"):
        _verify(members)
        yield Decoder(lambda member: _from_npy(members.pop(member))).decode(header)


def _entry(name: str) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name)  # dated 1980, so that equal models give equal files
    entry.external_attr = 0o644 << 16
    return entry


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file, which takes the place of ``path`` only once all of it is on the disk."""
    if path.exists() and not path.is_file():
        raise ValueError(f"{str(path)!r} is a folder or a device; pass the path of a file.")
    path = path.resolve()
    draft = path.with_name(f".bayesfast-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        if draft.exists():
            draft.unlink()


@contextmanager
def _blaming(complaint: str) -> Iterator[None]:
    try:
        yield
    except (ImportError, MemoryError, NewerModelError):
        raise
    except Exception as error:
        raise ValueError(f"{complaint} ({type(error).__name__}: {error}).") from error


def _read_if_zip(name: str) -> bytes:
    with open(name, "rb") as file:
        start = file.read(30 + len(HEADER))
        if start.startswith(b"\x80"):
            raise ValueError(f"{name!r} looks like a pickle, not a file written by save.")
        if not b"PK\x03\x04".startswith(start[:4]):
            raise ValueError(f"{name!r} is not a saved bayesfast model.")
        # The name of a zip file's first member starts at byte 30.
        if not HEADER.encode().startswith(start[30:]):
            raise ValueError(f"{name!r} is a zip file, but not a saved bayesfast model.")
        # The file, its members and their arrays are in memory together.
        ensure_room(3 * os.fstat(file.fileno()).st_size / 8, f"loading {name!r}")
        return start + file.read()


def _unpack(content: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = archive.infolist()
        # These keep the memory used within a small multiple of the file's size.
        if any(entry.compress_type != zipfile.ZIP_STORED for entry in entries):
            raise ValueError("it has a compressed member, which save never writes")
        if sum(entry.compress_size for entry in entries) > len(content):
            raise ValueError("its members are longer than the file")
        return {entry.filename: archive.read(entry) for entry in entries}


def _verify(members: dict[str, bytes]) -> None:
    expected, checksum = members.pop(CHECKSUM, b""), hashlib.sha256()
    for content in members.values():
        checksum.update(content)
    if checksum.hexdigest().encode() != expected:
        raise ValueError("its contents do not match their checksum")


def _as_npy(array: Array) -> bytes:
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, array, version=(1, 0), allow_pickle=False)
    return buffer.getvalue()


def _from_npy(content: bytes) -> Array:
    """Unlike NumPy's reader, this allocates nothing on the word of the header."""
    buffer = io.BytesIO(content)
    np.lib.format.read_magic(buffer)
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(buffer)
    order: Any = "F" if is_fortran else "C"
    return np.frombuffer(content, dtype, offset=buffer.tell()).reshape(shape, order=order).copy("K")
