"""`em-inspect fetch`"""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def fetch(
    out: Annotated[Path, typer.Option(help="The folder to fill.")] = Path("em-inspect-data"),
) -> None:
    """Download the published questions and capability sets, for a host without internet."""
    import shutil

    from em_inspect.data.benchmarks import fetch_benchmarks
    from em_inspect.data.downloads import DATA_VARIABLE, PUBLISHED_SHA256, published_file

    out.mkdir(parents=True, exist_ok=True)
    for name in PUBLISHED_SHA256:
        source = published_file(name)
        if source.resolve() != (out / name).resolve():
            shutil.copyfile(source, out / name)
    fetch_benchmarks(out)
    typer.echo(f"Copy {out} to the other host, and set {DATA_VARIABLE} there to its path.")
