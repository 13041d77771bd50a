"""Finding the logs that count."""

import logging
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from zipfile import BadZipFile

from inspect_ai.log import EvalLog, read_eval_log

from em_inspect.logs.format import HEADER_KEY, Header
from em_training.contract.errors import UserError

logger = logging.getLogger(__name__)


def find_logs(paths: Iterable[Path], *, finished_only: bool = True) -> list[Path]:
    """The logs named, and those in the folders named.

    In folders, a run that was retried or judged again counts once, by its latest log, and
    unfinished runs and other packages' logs are left out with a warning.
    """
    found: list[Path] = []
    for path in paths:
        found += _latest_logs(path, finished_only) if path.is_dir() else [path]
    return list({path.resolve(): path for path in found}.values())


def open_header(path: Path) -> tuple[EvalLog, Header]:
    """A log without its samples, and what our task recorded in it."""
    log = _read_header(path)
    fields = (log.eval.metadata or {}).get(HEADER_KEY)
    if fields is None:
        raise UserError(f"{path} is a log of {log.eval.task}, which is not an em_inspect task.")
    if fields["format_version"] > Header.model_fields["format_version"].default:
        raise UserError(f"{path} was written by a newer em-inspect. Upgrade to read it.")
    return log, Header.model_validate(fields)


def unfinished(log: EvalLog) -> str | None:
    """Why a run's results cannot be used. `inspect eval` exits with 0 even then."""
    if log.status == "success":
        return None
    cause = f": {log.error.message}" if log.error else ". Resume it with `inspect eval-retry`."
    return f"did not finish (its status is {log.status}){cause}"


def _latest_logs(folder: Path, finished_only: bool) -> list[Path]:
    logs = {path: _read_header(path) for path in sorted(folder.rglob("*.eval"))}
    latest: dict[str, Path] = {}
    for path in sorted(logs, key=lambda path: _precedence(logs[path])):
        latest[logs[path].eval.task_id] = path
    kept = []
    for path in sorted(latest.values()):
        if HEADER_KEY not in (logs[path].eval.metadata or {}):
            logger.warning("Leaving out %s, which is not from an em_inspect task.", path)
        elif finished_only and (problem := unfinished(logs[path])):
            logger.warning("Leaving out %s, which %s", path, problem)
        else:
            kept.append(path)
    return kept


def _precedence(log: EvalLog) -> tuple[bool, datetime]:
    return log.status == "success", datetime.fromisoformat(log.eval.created)


def _read_header(path: Path) -> EvalLog:
    try:
        return read_eval_log(path, header_only=True)
    except (BadZipFile, KeyError, ValueError) as error:
        raise UserError(f"{path} is not a readable Inspect log: {error}") from error
