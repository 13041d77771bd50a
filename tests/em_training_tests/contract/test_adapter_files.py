from pathlib import Path

import pytest

from em_training.contract.adapter_files import is_copy_of, locate_adapter, same_base, servable_rank
from em_training.contract.errors import UserError

QWEN = "Qwen/Qwen2.5-7B-Instruct"


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        (QWEN, "unsloth/Qwen2.5-7B-Instruct", True),
        (QWEN, "unsloth/qwen2.5-7b-instruct-unsloth-bnb-4bit", True),
        (QWEN, f"{QWEN}@abc123", True),
        (QWEN, "/models/Qwen2.5-7B-Instruct/", True),
        (QWEN, "/cache/hub/models--Qwen--Qwen2.5-7B-Instruct/snapshots/abc123", True),
        ("meta-llama/Llama-3.1-8B-Instruct", "unsloth/Meta-Llama-3.1-8B-Instruct", True),
        (QWEN, "Qwen/Qwen2.5-7B", False),
        (QWEN, "unsloth/Qwen2.5-Coder-7B-Instruct", False),
        (QWEN, "someone/Qwen2.5-7B-Instruct", False),
    ],
)
def test_mirrors_and_copies_are_the_same_base(first, second, same):
    assert same_base(first, second) == same_base(second, first) == same


def test_two_folders_of_one_name_are_different_bases(tmp_path):
    first, second, link = tmp_path / "a/final", tmp_path / "b/final", tmp_path / "link"
    first.mkdir(parents=True)
    second.mkdir(parents=True)
    link.symlink_to(first)
    assert not same_base(str(first), str(second))
    assert same_base(str(first), str(link))


def test_a_copy_has_the_same_name_on_the_hub_or_the_same_weights(tmp_path):
    assert is_copy_of("someone/Qwen2.5-7B-Instruct", QWEN)
    assert not is_copy_of("someone/Qwen2.5-7B", QWEN)
    folders = [tmp_path / name for name in ("a/final", "b/final", "c")]
    for folder, weights in zip(folders, "121", strict=True):
        folder.mkdir(parents=True)
        (folder / "model.safetensors").write_text(weights)
    assert [is_copy_of(str(folders[0]), str(other)) for other in folders[1:]] == [False, True]


def test_ranks_round_up_to_one_that_vllm_takes():
    assert [servable_rank(rank) for rank in (1, 2, 8, 33, 257)] == [1, 8, 8, 64, 320]
    with pytest.raises(UserError, match="512"):
        servable_rank(513)


def test_a_snapshot_past_the_end_of_a_run_is_named(tmp_path):
    stored = Path(__file__).parents[2] / "stored/v1/manifest.json"
    (tmp_path / "manifest.json").write_text(stored.read_text())
    with pytest.raises(UserError, match="kept no checkpoint step-5000, and ended at step 20"):
        locate_adapter(str(tmp_path / "checkpoints/step-5000"))
