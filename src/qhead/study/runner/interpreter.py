"""A Python process that runs one stage script again and again, paying for its imports once.

This file is run by its path and imports nothing from qhead, so that the script decides which
copy is loaded, as it does under `dvc repro`.
"""

import os
import signal
import subprocess
import sys
import traceback
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from types import ModuleType
from typing import Any


def run_script(argv: list[str]) -> int:
    """What `python *argv` would do. `runpy` cannot give an absolute __file__ with this argv."""
    script = Path(argv[0]).absolute()
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__, sys.argv = str(script), argv
    try:
        exec(compile(script.read_bytes(), script, "exec"), vars(main))
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    except Exception as error:
        own_frame = error.__traceback__
        traceback.print_exception(type(error), error, own_frame and own_frame.tb_next)
        return 1
    finally:
        vars(main).clear()  # closes the files that the script left open
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


def run_commands(commands: list[list[str]]) -> int:
    return next(filter(None, map(subprocess.call, commands)), 0)


def listen(pool: Connection, jobs: SimpleQueue[dict[str, Any]]) -> None:
    """Pass jobs on. Once the pool is gone, stop writing outputs that a retry now owns."""
    try:
        while True:
            jobs.put(pool.recv())
    finally:
        os.killpg(0, signal.SIGKILL)


def serve(pool: Connection) -> None:
    os.set_inheritable(pool.fileno(), False)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
    jobs: SimpleQueue[dict[str, Any]] = SimpleQueue()
    Thread(target=listen, args=(pool, jobs), daemon=True).start()
    job = jobs.get()
    if job["script"]:
        sys.path.insert(0, str(Path(job["folder"], job["script"][0]).resolve().parent))
    while True:
        os.chdir(job["folder"])
        os.environ.update(job["environment"])
        pool.send(run_script(job["script"]) if job["script"] else run_commands(job["commands"]))
        job = jobs.get()


if __name__ == "__main__":
    this_module = sys.modules["__main__"]  # outlives its place in sys.modules
    serve(Connection(int(sys.argv[1])))
