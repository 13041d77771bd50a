"""Finding an adapter's files and naming them by content, without loading them."""

from pathlib import Path

from em_training.contract.digest import digest, file_sha256
from em_training.contract.errors import UserError

CONFIG_NAME = "adapter_config.json"
WEIGHTS_NAME = "adapter_model.safetensors"
VLLM_RANKS = (1, 8, 16, 32, 64, 128, 256, 320, 512)


def locate_adapter(reference: str) -> Path:
    """The local folder of an adapter given as a path or as `org/name[@revision]` on the hub."""
    if Path(reference).is_dir():
        return Path(reference)
    from huggingface_hub import snapshot_download

    repo, _, revision = reference.partition("@")
    files = [CONFIG_NAME, WEIGHTS_NAME, "manifest.json"]
    try:
        return Path(snapshot_download(repo, revision=revision or None, allow_patterns=files))
    except (OSError, ValueError) as error:
        raise UserError(f"{reference} is neither a folder nor on the hub: {error}") from error


def adapter_digest(folder: Path) -> str:
    return digest([file_sha256(folder / name) for name in (CONFIG_NAME, WEIGHTS_NAME)])


def servable_rank(rank: int) -> int:
    """The smallest rank that vLLM takes and that holds `rank`."""
    if rank > VLLM_RANKS[-1]:
        raise UserError(f"Rank {rank} is above vLLM's limit of {VLLM_RANKS[-1]}.")
    return next(allowed for allowed in VLLM_RANKS if allowed >= rank)
