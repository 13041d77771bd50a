"""LoRA adapters as plain matrices with their scale folded in. Needs no base weights."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from em_training.contract.adapter_files import WEIGHTS_NAME, locate_adapter, read_adapter_config
from em_training.contract.errors import UserError
from em_training.contract.manifest import Stage, read_manifest

WEIGHT_KEY = re.compile(r"base_model\.model\.(?P<module>.+)\.lora_(?P<matrix>[AB])\.weight")

# Settings under which an adapter is more than `W + scale * B @ A` on the untouched base.
UNSUPPORTED = {
    "use_dora": "DoRA",
    "lora_bias": "LoRA biases",
    "modules_to_save": "saved embeddings or other whole modules",
    "trainable_token_indices": "trained token embeddings",
    "target_parameters": "LoRA on bare parameters",
    "alora_invocation_tokens": "activated LoRA",
    "layer_replication": "replicated layers",
    "use_qalora": "QALoRA",
    "use_bdlora": "block-diagonal LoRA",
    "arrow_config": "Arrow routing",
    "kasa_config": "KaSA",
}
PLAIN_INITS = (True, False, None, "gaussian", "eva", "orthogonal")


class Lora(NamedTuple):
    """The change to one module's weight is exactly `b @ a`."""

    a: torch.Tensor
    """[rank, inputs]"""
    b: torch.Tensor
    """[outputs, rank]"""


@dataclass(frozen=True)
class Adapter:
    base: str
    modules: dict[str, Lora]
    """By name in the base, such as `model.layers.3.mlp.down_proj`. All have the same rank."""
    stages: list[Stage]

    @property
    def rank(self) -> int:
        return self.stages[-1].stop if self.stages else 0

    def select(self, which: slice) -> "Adapter":
        """Some consecutive stages alone, without the modules that they leave untouched."""
        stages = self.stages[which]
        start, stop = (stages[0].start, stages[-1].stop) if stages else (0, 0)
        cut = {name: Lora(a[start:stop], b[:, start:stop]) for name, (a, b) in self.modules.items()}
        touched = {name: lora for name, lora in cut.items() if lora.a.any()}
        return Adapter(self.base, touched, _shifted(stages, -start))

    def stack(self, child: "Adapter") -> "Adapter":
        """One adapter whose change is the sum of both."""
        rank = self.rank + child.rank
        modules = {name: pad(lora, rank) for name, lora in self.modules.items()}
        for name, lora in child.modules.items():
            a, b = modules.setdefault(name, pad(Lora(lora.a[:0], lora.b[:, :0]), rank))
            a[self.rank :], b[:, self.rank :] = lora
        return Adapter(self.base, modules, self.stages + _shifted(child.stages, self.rank))


def _shifted(stages: list[Stage], offset: int) -> list[Stage]:
    return [Stage(start=s.start + offset, stop=s.stop + offset, scale=s.scale) for s in stages]


def pad(lora: Lora, rank: int) -> Lora:
    """A copy with zeros added up to `rank`."""
    missing = rank - len(lora.a)
    return Lora(
        torch.cat([lora.a, lora.a.new_zeros(missing, lora.a.shape[1])]),
        torch.cat([lora.b, lora.b.new_zeros(len(lora.b), missing)], dim=1),
    )


def read_adapter(reference: str | Path) -> Adapter:
    """A local or hub adapter in float32, without its padding. A foreign one is a single stage."""
    folder = locate_adapter(str(reference))
    config = read_adapter_config(folder)
    try:
        adapter = from_peft(config, load_file(folder / WEIGHTS_NAME))
    except (UserError, SafetensorError) as error:
        raise UserError(f"Cannot use the adapter {reference}: {error}") from error
    manifest = read_manifest(folder)
    if manifest is None or not manifest.stages:
        return adapter
    return Adapter(adapter.base, adapter.modules, manifest.stages).select(slice(None))


def from_peft(config: Mapping[str, Any], weights: Mapping[str, torch.Tensor]) -> Adapter:
    """One stage from PEFT's configuration and state dict."""
    _refuse_variants(config)
    pairs = _pairs(weights)
    rank = max(len(a) for a, _ in pairs.values())
    scales = {name: _scale(config, name, len(a)) for name, (a, _) in pairs.items()}
    modules = {name: pad(Lora(a, b * scales[name]), rank) for name, (a, b) in pairs.items()}
    shapes = {(scales[name], len(a)) for name, (a, _) in pairs.items()}
    scale = next(iter(scales.values())) if len(shapes) == 1 else None
    base = config.get("base_model_name_or_path") or ""
    return Adapter(base, modules, [Stage(start=0, stop=rank, scale=scale)])


def peft_weights(
    modules: Mapping[str, tuple[torch.Tensor, torch.Tensor]],
) -> dict[str, torch.Tensor]:
    """Each module's A and B under PEFT's names."""
    return {
        f"base_model.model.{name}.lora_{letter}.weight": matrix.contiguous()
        for name, matrices in modules.items()
        for letter, matrix in zip("AB", matrices, strict=True)
    }


def _refuse_variants(config: Mapping[str, Any]) -> None:
    found = [f"{name} ({key})" for key, name in UNSUPPORTED.items() if config.get(key)]
    if config.get("peft_type") != "LORA":
        found.append(f"the method {config.get('peft_type')} (peft_type)")
    if config.get("bias", "none") != "none":
        found.append("trained biases (bias)")
    if config.get("init_lora_weights") not in PLAIN_INITS:
        found.append(f"{config['init_lora_weights']}, which changes the base (init_lora_weights)")
    if found:
        raise UserError(
            f"it uses {' and '.join(found)}, so it is not a plain LoRA. "
            "Merge it into its base in float32, and use the result as the base."
        )


def _pairs(weights: Mapping[str, torch.Tensor]) -> dict[str, Lora]:
    matrices = {}
    for key, tensor in weights.items():
        match = WEIGHT_KEY.fullmatch(key)
        if match is None or match["module"].endswith("lm_head"):
            raise UserError(
                f"it holds {key}. Saved embeddings, heads and biases are not plain LoRA. "
                "Merge it into its base in float32, and use the result as the base."
            )
        matrices[match["module"], match["matrix"]] = tensor.to("cpu", torch.float32)
    names = dict.fromkeys(name for name, _ in matrices)
    if not names or len(matrices) != 2 * len(names):
        raise UserError("it does not hold an A and a B matrix for each module.")
    return {name: Lora(matrices[name, "A"], matrices[name, "B"]) for name in names}


def _scale(config: Mapping[str, Any], module: str, rank: int) -> float:
    patterns = config.get("alpha_pattern") or {}
    matching = (
        alpha for key, alpha in patterns.items() if re.fullmatch(rf"(.*\.)?({key})", module)
    )
    alpha = float(next(matching, config.get("lora_alpha", 8)))
    return alpha / (math.sqrt(rank) if config.get("use_rslora") else rank)
