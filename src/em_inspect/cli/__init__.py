"""The command line. Each module here has an `app`, and imports heavy libraries only when run."""

import importlib
import pkgutil

import typer
from dotenv import find_dotenv, load_dotenv

from em_inspect.garbage import collect_rarely
from em_training.contract.command import run_app


def build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(lambda: None)
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            app.add_typer(importlib.import_module(f"{__name__}.{module.name}").app)
    return app


def main() -> None:
    load_dotenv(find_dotenv(usecwd=True))  # as `inspect` does, so that both see the same keys
    collect_rarely()
    run_app(build_app())
