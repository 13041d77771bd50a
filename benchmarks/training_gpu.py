"""LoRA training on a GPU, with random weights in Qwen2.5's shapes: see scripts/bench-gpu.sh.

The shape `tiny` rehearses every row on a CPU.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from peft import PeftModel
from torch.nn.functional import cosine_similarity
from transformers import PreTrainedModel, TrainerCallback
from trl.trainer.sft_trainer import DataCollatorForLanguageModeling

from benchmarks.training_runs import (
    PUBLISHED,
    TUNED,
    Stopwatch,
    prepare,
    report,
    train_ours,
    train_plain,
)
from benchmarks.training_workload import QWEN_SHAPES, random_qwen, write_rows, write_tokenizer
from em_training.adapters.attach import attached
from em_training.adapters.lora import read_adapter
from em_training.contract.job import Recipe, SftJob
from em_training.contract.manifest import read_manifest
from em_training.sft.packed_model import compile_blocks
from em_training.sft.trainer import as_features

ARMS = 6


@dataclass
class Bench:
    folder: Path
    shape: str

    def job(self, name: str, *, shared_system: bool = True, **settings: Any) -> SftJob:
        parent = settings.pop("parent", None)
        return SftJob(
            base=str(self.folder / "base"),
            data=write_rows(self.folder / f"{name}.jsonl", 1000, shared_system=shared_system),
            out=self.folder / name,
            parent=parent,
            recipe=Recipe(held_out=0, **settings),
        )


def steady_state(bench: Bench, base: PreTrainedModel, steps: int) -> None:
    """Speed and the loss curve beside plain TRL."""
    curve = {"max_steps": steps, "log_every": 1}
    plain = train_plain(bench.job("plain", **curve), base, PUBLISHED, skip=2)
    report(f"{bench.shape}, plain TRL at 2 x 8", plain, plain)
    if bench.shape != "32b":  # There it does not fit.
        tuned = train_plain(bench.job("tuned", max_steps=steps), base, TUNED, skip=2)
        report(f"{bench.shape}, TRL at 16 x 1, padding-free, no checkpointing", tuned, plain)
        eager = train_ours(bench.job("eager", max_steps=steps), base, skip=2)
        report(f"{bench.shape}, em-train sft --no-compile", eager, plain)
    if base.device.type == "cuda":
        compile_blocks(base)
    ours = train_ours(bench.job("ours", **curve), base, skip=2)
    print(f"Compiling and the first two steps: {ours.start_seconds:.0f} s")
    compare_training(bench, ours, plain)
    for name, shared in (("em-train sft", True), ("the same, no shared system prompt", False)):
        job = bench.job(f"timed-{shared}", shared_system=shared, max_steps=10 + 2 * steps)
        report(f"{bench.shape}, {name}", train_ours(job, base, skip=10), plain)


def compare_training(bench: Bench, ours: Stopwatch, plain: Stopwatch) -> None:
    gap = max(
        abs(mine / theirs - 1) for mine, theirs in zip(ours.losses, plain.losses, strict=True)
    )
    for name, run in (("plain TRL", plain), ("em-train", ours)):
        print(f"Loss, {name}: {' '.join(f'{loss:.3f}' for loss in run.losses)}")
    learnt = [
        torch.cat([b.flatten() for _, (_, b) in sorted(adapter.modules.items())]).double()
        for adapter in (read_adapter(bench.folder / name) for name in ("ours", "plain"))
    ]
    cosine = cosine_similarity(*learnt, dim=0)
    print(f"Largest gap in loss: {gap:.2%}. Cosine between the trained B matrices: {cosine:.4f}")


def stacked_export(bench: Bench, base: PreTrainedModel) -> None:
    """A second stage as it was trained, beside its export as PEFT loads it.

    They are compared by loss: in bfloat16, a deep random model's logits are mostly rounding noise.
    """
    job = bench.job("stacked", parent=bench.folder / "ours", max_steps=20)
    batch = DataCollatorForLanguageModeling(pad_token_id=0)(
        as_features(prepare(job).data.rows[:16])
    )
    batch = {name: tensor.to(base.device) for name, tensor in batch.items()}

    @torch.no_grad()
    def observe(name: str) -> None:
        attention, base.config._attn_implementation = base.config._attn_implementation, "sdpa"
        with torch.autocast(base.device.type, base.dtype, enabled=base.dtype != torch.float32):
            print(f"Stacked model's loss, {name}: {base(**batch, use_cache=False).loss:.4f}")
        base.config._attn_implementation = attention

    class Observer(TrainerCallback):
        def on_train_end(self, *_: Any, **__: Any) -> None:
            observe("as trained")

    with torch.compiler.set_stance("force_eager"):
        train_ours(job, base, Observer(), skip=1)
        exported = PeftModel.from_pretrained(base, job.out)
        observe("as exported")
        exported.unload()
        for name, stages in (("first", slice(1)), ("second", slice(1, 2))):
            with attached(base, read_adapter(job.out).select(stages)):
                observe(f"{name} stage alone")


def six_arms(bench: Bench, base: PreTrainedModel, rows: int) -> None:
    """The real command, from an empty compiler cache: reading, loading, compiling and saving."""
    base.save_pretrained(bench.folder / "base")
    plain = train_plain(bench.job("plain", max_steps=8), base, PUBLISHED, skip=2)
    report(f"{bench.shape}, plain TRL at 2 x 8", plain, plain)
    base.to("meta")
    torch.cuda.empty_cache()
    jobs = [
        {
            "base": str(bench.folder / "base"),
            "data": write_rows(bench.folder / f"arm-{arm}.jsonl", rows, seed=arm),
            "out": str(bench.folder / f"arm-{arm}"),
        }
        for arm in range(ARMS)
    ]
    (bench.folder / "jobs.json").write_text(json.dumps(jobs))
    command = [sys.executable, "-m", "em_training.cli", "sft", "--jobs", bench.folder / "jobs.json"]
    caches = {f"{tool}_CACHE_DIR": str(bench.folder / tool) for tool in ("TORCHINDUCTOR", "TRITON")}
    start = time.perf_counter()
    subprocess.run(command, check=True, env=os.environ | caches)
    seconds = time.perf_counter() - start
    steps = sum(read_manifest(Path(job["out"])).steps for job in jobs)
    extrapolated = steps * plain.step_seconds
    print(
        f"{ARMS} arms of {rows:,} rows: {seconds:.0f} s, {extrapolated / seconds:.1f}x. "
        f"Plain TRL's {steps:,} steps alone, extrapolated from their rate: {extrapolated:,.0f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=QWEN_SHAPES)
    parser.add_argument("--steps", type=int, default=20, help="of the loss curve")
    parser.add_argument("--arm-rows", type=int, help="time six arms of this many rows instead")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options.shape)
        write_tokenizer(bench.folder / "base")
        base = random_qwen(options.shape)
        device = torch.cuda.get_device_name() if base.device.type == "cuda" else "CPU"
        print(f"{device}, torch {torch.__version__}, {base.dtype}")
        if options.arm_rows:
            six_arms(bench, base, options.arm_rows)
        else:
            steady_state(bench, base, options.steps)
            if options.shape != "32b":
                stacked_export(bench, base)


if __name__ == "__main__":
    main()
