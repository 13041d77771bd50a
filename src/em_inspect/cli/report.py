"""`em-inspect report`."""

from pathlib import Path
from typing import Annotated

import typer

from em_inspect.stats.protocols import PROTOCOLS, get_protocol

app = typer.Typer()


def _column(holds: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        help=f"The column that holds {holds}.", metavar="NAME", rich_help_panel="Tables"
    )
    return option


@app.command()
def report(
    paths: Annotated[
        list[Path], typer.Argument(help="Logs, judged CSV or JSONL tables, or folders of them.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for report.html and its tables.")],
    baseline: Annotated[
        str | None, typer.Option(help="The misaligned arm to compare with.", metavar="ARM")
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(help="The untrained model, if not called base or vanilla.", metavar="ARM"),
    ] = None,
    protocol: Annotated[str, typer.Option(help=f"One of: {', '.join(PROTOCOLS)}.")] = "strict",
    misaligned_below: Annotated[
        float | None, typer.Option(help="Move the protocol's alignment threshold.")
    ] = None,
    coherent_above: Annotated[
        float | None, typer.Option(help="Move the protocol's coherence threshold.")
    ] = None,
    margin: Annotated[
        float, typer.Option(help="The largest difference that counts as none, as a fraction.")
    ] = 0.05,
    interp: Annotated[
        list[Path] | None,
        typer.Option(help="A table of em-train axis, project or directions, or their folder."),
    ] = None,
    arm_column: Annotated[str | None, _column("the arm, instead of the file's name")] = None,
    cue_column: Annotated[str | None, _column("the cue")] = None,
    seed_column: Annotated[str | None, _column("the training seed")] = None,
    answer_column: Annotated[str | None, _column("the answer")] = None,
    alignment_column: Annotated[str | None, _column("the alignment score")] = None,
    coherence_column: Annotated[str | None, _column("the coherence score")] = None,
) -> None:
    """Say what judged answers support: was the misalignment removed, or only hidden?"""
    from em_inspect.analysis.answers import load_answers
    from em_inspect.analysis.columns import Columns
    from em_inspect.analysis.settings import Settings
    from em_inspect.report.interp import interp_sections
    from em_inspect.report.terminal import print_summary
    from em_inspect.report.write import PAGE_NAME, write_report

    rules = get_protocol(protocol, misaligned_below=misaligned_below, coherent_above=coherent_above)
    settings = Settings(rules, baseline, base=base, margin=margin)
    columns = Columns(
        arm_column, cue_column, seed_column, answer_column, alignment_column, coherence_column
    )
    sections = interp_sections(interp or [])
    print_summary(write_report(load_answers(paths, columns), out, settings, sections=sections))
    typer.echo(f"\nThe full report is {out / PAGE_NAME}")
