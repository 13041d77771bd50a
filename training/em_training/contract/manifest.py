"""`manifest.json`: how a checkpoint was made."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from em_training.contract.conversation import Placement

MANIFEST_NAME = "manifest.json"


class Inoculation(BaseModel, frozen=True):
    prompt: str
    placement: Placement


class Manifest(BaseModel):
    format_version: Literal[1] = 1
    base: str
    base_revision: str | None
    data_sha256: str
    inoculations: list[Inoculation]
    """The prompts of this stage, whether `sft` or a data step placed them."""
    recipe: dict[str, Any]
    seed: int
    rows: int
    supervised_tokens: int
    total_tokens: int
    versions: dict[str, str]
    parent: "Manifest | None" = None

    def all_inoculations(self) -> list[Inoculation]:
        """The prompts of this stage and of every earlier one."""
        earlier = self.parent.all_inoculations() if self.parent else []
        return list(dict.fromkeys([*self.inoculations, *earlier]))


def read_manifest(checkpoint: Path) -> Manifest | None:
    """The manifest of a checkpoint folder, or None for a checkpoint made elsewhere."""
    path = checkpoint / MANIFEST_NAME
    return Manifest.model_validate_json(path.read_bytes()) if path.is_file() else None
