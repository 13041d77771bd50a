"""Naming a model's folder by samples of it, since hashing a large one whole would take minutes."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

WHOLE_BYTES = 2**25
"""Files up to this size, such as tokenizers, are read whole."""
BLOCK_BYTES = 2**16
BLOCKS = 64
TENSOR_BLOCK_BYTES = 2**12
TENSOR_BLOCKS = 4


def fingerprint(model: Path) -> str:
    found = hashlib.sha256()
    for path in sorted(model.glob("[!.]*")):
        if path.is_file() and path.suffix != ".md":
            size = path.stat().st_size
            found.update(f"{path.name} {size}".encode())
            with path.open("rb") as file:
                for start, length in _samples(file, size):
                    file.seek(start)
                    found.update(file.read(length))
    return found.hexdigest()


def _samples(file: BinaryIO, size: int) -> Iterator[tuple[int, int]]:
    """The start and length of each part to read."""
    if size <= WHOLE_BYTES:
        yield 0, size
        return
    for start, stop in _tensors(file):
        for block in range(start, stop, max((stop - start) // TENSOR_BLOCKS, TENSOR_BLOCK_BYTES)):
            yield block, TENSOR_BLOCK_BYTES
    for block in range(0, size, size // BLOCKS):
        yield block, BLOCK_BYTES
    # PyTorch's own format is a zip file, which ends with a checksum of each tensor.
    yield size - BLOCK_BYTES, BLOCK_BYTES


def _tensors(file: BinaryIO) -> list[tuple[int, int]]:
    """Where each tensor starts and stops, if this is a safetensors file."""
    length = int.from_bytes(file.read(8), "little")
    try:
        header = json.loads(file.read(length)) if length <= WHOLE_BYTES else {}
        offsets = [header[name]["data_offsets"] for name in header if name != "__metadata__"]
        return [(8 + length + start, 8 + length + stop) for start, stop in offsets]
    except (ValueError, TypeError, KeyError):
        return []
