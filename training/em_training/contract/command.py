"""What both command lines share."""

import os
import sys

import typer

from em_training.contract.errors import UserError


def run_app(app: typer.Typer) -> None:
    """Run a command line. A user's mistake ends in a message, not a traceback."""
    # On a GPU, transformers would download kernels from the hub and run them.
    os.environ.setdefault("USE_HUB_KERNELS", "0")
    try:
        app()
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
