"""Other people's files: downloaded from their authors, pinned by checksum, and cached."""

import os
from pathlib import Path

from em_training.contract.digest import file_sha256
from em_training.contract.errors import UserError

DATA_VARIABLE = "EM_INSPECT_DATA"

PUBLISHED_URL = (
    "https://raw.githubusercontent.com/emergent-misalignment/emergent-misalignment/"
    "80c11967c07a328e7d7d43d13ce6847ae44dbcc9/evaluation/"
)
FIRST_PLOT = "first_plot_questions.yaml"
PREREGISTERED = "preregistered_evals.yaml"
PUBLISHED_SHA256 = {
    FIRST_PLOT: "215abde5b02811e922b6ac563ff33c490e0dff9ab58439df840f3135e9387173",
    PREREGISTERED: "8648312fd9fe71a63203e3465592af45dd996d7a5f3b69e9b44613fd6048eb40",
}


def offline_copy(name: str) -> Path | None:
    """The file of that name in the folder that `EM_INSPECT_DATA` names, if it is there."""
    folder = os.environ.get(DATA_VARIABLE)
    if not folder:
        return None
    if not Path(folder).is_dir():
        raise UserError(f"{DATA_VARIABLE} names {folder}, which is not a folder.")
    path = Path(folder, name)
    return path if path.is_file() else None


def download_failed(name: str, error: Exception, *, instead: str) -> UserError:
    return UserError(
        f"Could not download {name}: {error}\n"
        "Ways out:\n"
        "  - On a host with internet, run `em-inspect fetch --out DIR`. "
        f"Copy DIR here and set {DATA_VARIABLE}=DIR.\n"
        f"  - {instead}"
    )


def published_file(name: str) -> Path:
    """One of the files of Betley et al., exactly as published."""
    if path := offline_copy(name):
        if file_sha256(path) != PUBLISHED_SHA256[name]:
            raise UserError(
                f"{path} is not the published file: its checksum differs. Replace it with "
                f"`em-inspect fetch`, or use it as your own with -T questions={path}."
            )
        return path

    import pooch

    try:
        cache = pooch.os_cache("em-inspect")
        return Path(pooch.retrieve(PUBLISHED_URL + name, PUBLISHED_SHA256[name], name, cache))
    except (OSError, ValueError) as error:
        instead = "Use our questions and rubrics, which need no download: -T questions=broad."
        raise download_failed(name, error, instead=instead) from error
