#!/usr/bin/env bash
# The training benchmarks that need a GPU: 80 GB of its memory, 25 GB of disk and no download.
set -euo pipefail
cd "$(dirname "$0")/.."
export HF_HUB_DISABLE_TELEMETRY=1 PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True

python -m benchmarks.training_gpu 7b
python -m benchmarks.training_gpu 32b --steps 8
python -m benchmarks.training_gpu 7b --arm-rows 6000
