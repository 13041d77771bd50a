"""Putting the CPU build of vLLM on PATH, with the settings that it needs."""

import os
from pathlib import Path

ENVIRONMENT = Path(__file__).resolve().parents[2] / ".venv-vllm"
CONTEXT = 1024

# With chunked prefill, a seeded request that is split over two steps crashes this build.
WRAPPER = """#!/bin/sh
unset PYTHONDONTWRITEBYTECODE OMP_NUM_THREADS
export VLLM_NO_USAGE_STATS=1 DO_NOT_TRACK=1 VLLM_HOST_IP=127.0.0.1 GLOO_SOCKET_IFNAME=lo
export VLLM_CPU_KVCACHE_SPACE=1 LD_PRELOAD=libtcmalloc_minimal.so.4
exec "{vllm}" "$@" --dtype {dtype} --enforce-eager --no-enable-chunked-prefill \\
    --lora-target-modules qkv_proj o_proj gate_up_proj down_proj
"""


def put_vllm_on_path(folder, monkeypatch, dtype="float32"):
    vllm = ENVIRONMENT / "bin" / "vllm"
    assert vllm.is_file(), f"Run scripts/install-vllm-cpu.sh {ENVIRONMENT.name} first."
    wrapper = folder / "vllm"
    wrapper.write_text(WRAPPER.format(vllm=vllm, dtype=dtype))
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
