"""What every worker would otherwise load for itself. Workers are forked after this import."""

from importlib import import_module

from inspect_ai.model import get_model_info

# Inspect loads these libraries and its table of models with the first sample, whatever the model.
for name in ("acp", "anthropic", "openai"):
    import_module(name)
get_model_info("openai/gpt-4o")

for name in ("_registry", "judging.logs", "study.steps.asking"):
    import_module(f"em_inspect.{name}")
