"""Which weights stand behind a model's name."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from inspect_ai.model import Model, ModelName

from em_training.contract.adapter_files import CONFIG_NAME, adapter_digest, locate_adapter
from em_training.contract.manifest import Manifest, read_manifest
from em_training.contract.steering import STEERED, steered_weights


@dataclass(frozen=True)
class Checkpoint:
    adapter: Path | None = None
    """The adapter's folder. None for a base model or a hosted one."""
    steering: str | None = None
    """A hash of the axis and of what is done along it."""

    @property
    def manifest(self) -> Manifest | None:
        return read_manifest(self.adapter) if self.adapter else None

    @property
    def weights(self) -> str | None:
        """The adapter's content hash, and that of any steering."""
        adapter = adapter_digest(self.adapter) if self.adapter else None
        return steered_weights(adapter, self.steering)


def provider(model: Model) -> str:
    return ModelName(model).api


def full_name(model: Model) -> str:
    """With the adapter, which the vllm provider drops from `model.name` on first use."""
    return model.api.qualified_model_name or str(model)


def describe(model: Model) -> Checkpoint:
    if provider(model) == STEERED:
        api: Any = model.api
        return replace(describe(api.plain), steering=api.digest)
    if provider(model) == "hf":
        folder = Path(model.model_args.get("model_path") or model.name)
        return Checkpoint(folder if (folder / CONFIG_NAME).is_file() else None)
    if provider(model) == "vllm" and (adapter := full_name(model).partition(":")[2]):
        from em_inspect.serving.inspect_vllm import is_location, served_adapter

        return Checkpoint(
            locate_adapter(adapter) if is_location(adapter) else served_adapter(model)
        )
    return Checkpoint()
