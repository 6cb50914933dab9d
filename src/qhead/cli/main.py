"""The `qhead` command. Each subcommand imports its libraries only when it runs."""

import typer

from qhead.base.errors import plain_errors
from qhead.cli.draw import draw
from qhead.cli.export import export
from qhead.cli.init import init
from qhead.cli.predict import predict
from qhead.cli.publish import publish
from qhead.cli.run import run
from qhead.cli.upgrade import upgrade

app = typer.Typer(
    help="Does the quantum circuit help? Controlled studies of circuits on frozen embeddings.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (init, run, predict, draw, export, publish, upgrade):
    app.command()(command)


def main() -> None:
    with plain_errors():
        app()
