"""Showing a user's mistake as a message when `inspect eval` builds our tasks or models."""

import sys
from collections.abc import Callable
from functools import wraps
from types import TracebackType
from typing import ParamSpec, TypeVar

from em_training.contract.errors import UserError

Options = ParamSpec("Options")
Built = TypeVar("Built")


def plain_errors(build: Callable[Options, Built]) -> Callable[Options, Built]:
    @wraps(build)
    def wrapper(*args: Options.args, **kwargs: Options.kwargs) -> Built:
        try:
            return build(*args, **kwargs)
        except UserError as error:
            _omit_traceback(error)
            raise

    return wrapper


def _omit_traceback(mistake: UserError) -> None:
    """Inspect's own error type for this is private. Python callers can still catch ours."""
    default_hook = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if error is mistake:
            print(f"Error: {error}", file=sys.stderr)
        else:
            default_hook(kind, error, trace)

    sys.excepthook = hook
