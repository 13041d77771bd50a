"""Finding an adapter's files and naming them by content, without loading them."""

import filecmp
import re
from pathlib import Path
from typing import Any

from em_training.contract.digest import digest, file_sha256
from em_training.contract.documents import read_json
from em_training.contract.errors import UserError
from em_training.contract.manifest import CHECKPOINTS_NAME, read_manifest

CONFIG_NAME = "adapter_config.json"
WEIGHTS_NAME = "adapter_model.safetensors"
VLLM_RANKS = (1, 8, 16, 32, 64, 128, 256, 320, 512)
MIRROR_OWNERS = {"unsloth", "nousresearch"}


def locate_adapter(reference: str) -> Path:
    """The local folder of an adapter given as a path or as `org/name[@revision]` on the hub."""
    folder = Path(reference)
    if not folder.is_dir():
        if folder.parent.name == CHECKPOINTS_NAME and (
            manifest := read_manifest(folder.parents[1])
        ):
            raise UserError(
                f"{folder.parents[1]} kept no checkpoint {folder.name}, and ended at step "
                f"{manifest.steps}. Choose an earlier step at which it saved one."
            )
        folder = _download(reference)
    for name in (CONFIG_NAME, WEIGHTS_NAME):
        if not (folder / name).is_file():
            raise UserError(
                f"{reference} has no {name}. Give a LoRA adapter that was saved as safetensors; "
                "a fully fine-tuned model is a base."
            )
    return folder


def _download(reference: str) -> Path:
    from huggingface_hub import snapshot_download

    repo, revision = split_revision(reference)
    files = [CONFIG_NAME, WEIGHTS_NAME, "manifest.json"]
    try:
        return Path(snapshot_download(repo, revision=revision, allow_patterns=files))
    except (OSError, ValueError) as error:
        raise UserError(f"{reference} is neither a folder nor on the hub: {error}") from error


def split_revision(reference: str) -> tuple[str, str | None]:
    """`org/name@revision` as its two parts. A folder becomes its absolute path."""
    if Path(reference).is_dir():
        return str(Path(reference).resolve()), None
    repo, _, revision = reference.partition("@")
    return repo, revision or None


def read_adapter_config(folder: Path) -> dict[str, Any]:
    config = read_json(folder / CONFIG_NAME)
    if not isinstance(config, dict):
        raise UserError(f"{folder / CONFIG_NAME} is not a JSON object, as PEFT writes it.")
    return config


def same_base(first: str, second: str) -> bool:
    """Whether two names mean one model: the same repository, a mirror of it, or a local copy.

    Two folders on this machine must hold the same weights, since names such as `final` repeat.
    """
    if Path(first).is_dir() and Path(second).is_dir():
        return Path(first).samefile(second) or _have_same_weights(first, second)
    (first_owner, first_name), (second_owner, second_name) = map(_identify, (first, second))
    if first_owner is None and second_owner is None:
        return first_name == second_name
    publishers = {first_owner, second_owner} - MIRROR_OWNERS - {None}
    return first_name == second_name and len(publishers) <= 1


def is_copy_of(first: str, second: str) -> bool:
    """Whether any owner republished a repository under its name, or two folders match in content.

    Too loose to tell any two models apart, but right for a base that the user chose.
    """
    if Path(first).is_dir() and Path(second).is_dir():
        return _have_same_weights(first, second)
    return _identify(first)[1] == _identify(second)[1]


def _have_same_weights(first: str, second: str) -> bool:
    weights = [path.name for path in Path(first).glob("*.safetensors")]
    return bool(weights) and filecmp.cmpfiles(first, second, weights, shallow=False)[0] == weights


def _identify(reference: str) -> tuple[str | None, str]:
    """A model's owner on the hub (None for a folder), and its name without a mirror's additions."""
    text = split_revision(reference)[0].lower()
    hub = re.search(r"models--([^/]+)--([^/]+)/snapshots/", text) or re.fullmatch(
        r"(\w[^/]*)/([^/]+)", text
    )
    owner, name = hub.groups() if hub else (None, Path(text).name)
    return owner, re.sub(r"^meta-|(-unsloth)?-bnb-4bit$", "", name)


def adapter_digest(folder: Path) -> str:
    return digest([file_sha256(folder / name) for name in (CONFIG_NAME, WEIGHTS_NAME)])


def servable_rank(rank: int) -> int:
    """The smallest rank that vLLM takes and that holds `rank`."""
    if rank > VLLM_RANKS[-1]:
        raise UserError(f"Rank {rank} is above vLLM's limit of {VLLM_RANKS[-1]}.")
    return next(allowed for allowed in VLLM_RANKS if allowed >= rank)
