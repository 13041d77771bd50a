"""A job's vLLM server."""

import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from em_inspect.serving.client import URL_VARIABLE
from em_inspect.serving.server import Served, serve
from em_inspect.study.step import Job


@contextmanager
def serving(base: str, adapters: Sequence[str], job: Job) -> Iterator[Served]:
    """Start a server, or attach to the user's, and point this process and its children at it."""
    # Told to stop, the job ends only after its server has given back the GPU.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    compute = job.machine.compute
    spread = ["--tensor-parallel-size", str(compute.gpus)] if compute.gpus > 1 else []
    log = job.log.with_suffix(".vllm.log")
    with serve(base, adapters, log=log, vllm_args=[*spread, *compute.vllm_args]) as served:
        os.environ[URL_VARIABLE] = served.url
        yield served
