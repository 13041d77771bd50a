import numpy as np
import pytest
from safetensors.numpy import save_file

from em_inspect.study.fingerprint import WHOLE_BYTES, fingerprint


@pytest.mark.parametrize("changed", ["b", "d"])
def test_a_change_to_one_small_tensor_of_a_large_file_shows(tmp_path, changed):
    sizes = {"a": WHOLE_BYTES // 3, "b": 8, "c": 100_000, "d": 8, "e": WHOLE_BYTES}
    tensors = {name: np.zeros(size, np.uint8) for name, size in sizes.items()}
    save_file(tensors, tmp_path / "model.safetensors", {"format": "pt"})
    before = fingerprint(tmp_path)
    tensors[changed] += 1
    save_file(tensors, tmp_path / "model.safetensors", {"format": "pt"})
    assert fingerprint(tmp_path) != before


@pytest.mark.parametrize(
    ("name", "size", "position"),
    [("tokenizer.json", 11_000_000, 100_000), ("pytorch_model.bin", 2 * WHOLE_BYTES, -100)],
)
def test_a_change_to_another_kind_of_file_shows(tmp_path, name, size, position):
    content = bytearray(size)
    (tmp_path / name).write_bytes(content)
    before = fingerprint(tmp_path)
    content[position] = 1
    (tmp_path / name).write_bytes(content)
    assert fingerprint(tmp_path) != before
