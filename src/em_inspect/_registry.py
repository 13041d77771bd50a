"""Inspect's entry point. Every `inspect` command imports it, so it must stay light."""

import importlib
import pkgutil

from em_inspect import tasks

for module in pkgutil.iter_modules(tasks.__path__):
    importlib.import_module(f"{tasks.__name__}.{module.name}")
