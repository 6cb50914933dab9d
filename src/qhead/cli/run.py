"""`qhead run`."""

import os
from typing import Annotated

import typer

from qhead.base.errors import QheadError


def run(
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[TARGET]...",
            help="Stages to bring up to date, with what they need. Default: all of dvc.yaml.",
            show_default=False,
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            "--jobs",
            "-j",
            min=1,
            max=1024,
            metavar="N",
            help="Stages to run at once. Default: one a core, or one a thread of the cluster.",
            show_default=False,
        ),
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Use this Dask cluster, whose workers share the study's folder.",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Bring the study up to date: `dvc repro`, on every core."""
    if os.name != "posix":
        raise QheadError("`qhead run` needs Linux, macOS or WSL. Use `dvc repro` here.")
    from qhead.study.runner.coordinator import run_study

    result = run_study(targets or [], jobs, scheduler)
    tally = (
        f"Stages: {len(result.ran)} run, {result.restored} recorded without running, "
        f"{result.current} already up to date."
    )
    if not result.failures and not result.stop_signal:
        typer.echo(tally if result.ran or result.restored else "The study is up to date.")
        return
    for message in dict.fromkeys(result.failures.values()):
        stages = [stage for stage, said in result.failures.items() if said == message]
        typer.echo(f"{', '.join(stages)} failed:\n{message}", err=True)
    typer.echo(f"Stopped. {tally} The next run goes on from here.", err=True)
    raise typer.Exit(128 + result.stop_signal if result.stop_signal else 1)
