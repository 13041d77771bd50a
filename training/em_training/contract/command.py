"""What both command lines share."""

import sys

import typer

from em_training.contract.errors import UserError


def run_app(app: typer.Typer) -> None:
    """Run a command line. A user's mistake ends in a message, not a traceback."""
    try:
        app()
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
