"""What travels between the coordinator and a worker."""

from typing import NamedTuple


class Job(NamedTuple):
    """A stage's work: a script for a warm interpreter, or else commands for a shell."""

    folder: str
    environment: dict[str, str]
    script: list[str]  # sys.argv
    commands: list[list[str]]
    sources: int  # differs once the study's code or parameters have been edited


class Outcome(NamedTuple):
    status: int | None  # None if the process or its worker was killed
    stdout: str = ""
    stderr: str = ""
