"""What every worker would otherwise load for itself. Workers are forked after this import."""

import signal
from importlib import import_module

signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C during the imports needs no traceback.

for name in ("_registry", "judging.logs", "study.steps.asking"):
    import_module(f"em_inspect.{name}")

# Inspect loads these libraries and its table of models with the first sample, whatever the model.
for name in ("acp", "anthropic", "openai"):
    import_module(name)
import_module("inspect_ai.model").get_model_info("openai/gpt-4o")
