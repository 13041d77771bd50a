"""Whether an adapter belongs on a base. vLLM skips modules that it cannot place, in silence."""

import json
from pathlib import Path

from em_inspect.serving.adapter import AdapterFolder, tensor_shapes
from em_training.contract.adapter_files import CONFIG_NAME, same_base
from em_training.contract.errors import UserError


def check_fit(adapter: AdapterFolder, base: str) -> None:
    """Raise if the adapter was trained on another model, or names layers that the base lacks."""
    if adapter.base and not same_base(adapter.base, base):
        raise UserError(
            f"The adapter {adapter.reference} was trained on {adapter.base}, not on {base}. "
            "Use that base. If the two are one model, correct base_model_name_or_path in its "
            f"{CONFIG_NAME}."
        )
    weights = _comparable_weights(base)
    misfits = [
        name
        for name, module in adapter.modules.items()
        if weights and weights.get(f"{name}.weight") != module.shape
    ]
    if misfits:
        raise UserError(
            f"{len(misfits)} of the {len(adapter.modules)} modules of {adapter.reference} match "
            f"no layer of {base} in name and shape, such as {misfits[0]}. vLLM would skip them "
            "and answer like the base. Rename them, or use the base that it was trained on."
        )


def _comparable_weights(base: str) -> dict[str, list[int]]:
    """The shapes of the base's weights, if they are on this machine and laid out as adapters are.

    Multimodal and expert models are renamed on loading, and quantised weights are packed.
    """
    config_file = _local_config(base)
    if config_file is None:
        return {}
    config = json.loads(config_file.read_bytes())
    if any(key in ("vision_config", "quantization_config") or "experts" in key for key in config):
        return {}
    files = _weight_files(config_file.parent)
    if not all(file.is_file() for file in files):
        return {}
    shapes = {name: shape for file in files for name, shape in tensor_shapes(file).items()}
    return shapes if any(name.startswith("model.layers.") for name in shapes) else {}


def _local_config(base: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    path = Path(base, "config.json")
    if path.is_file():
        return path
    try:
        cached = try_to_load_from_cache(base, path.name)
    except ValueError:  # A folder on the server's machine.
        return None
    return Path(cached) if isinstance(cached, str) else None


def _weight_files(folder: Path) -> list[Path]:
    index = folder / "model.safetensors.index.json"
    if not index.is_file():
        return [folder / "model.safetensors"]
    return [folder / name for name in set(json.loads(index.read_bytes())["weight_map"].values())]
