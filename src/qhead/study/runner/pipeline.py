"""DVC's side of a run: `Stage.reproduce` taken apart, so that commands can run in between.

The repository stays locked throughout, and dvc.lock is written for many stages at once.
"""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from dvc.dependency import Dependency, ParamsDependency
from dvc.exceptions import DvcException, NotDvcRepoError
from dvc.lock import LockError
from dvc.parsing import ResolveError
from dvc.repo import Repo, lock_repo
from dvc.repo.reproduce import get_active_graph, plan_repro
from dvc.stage import PipelineStage, Stage
from dvc.stage.cache import RunCacheNotFoundError
from dvc.stage.serialize import to_lockfile
from dvc.utils.serialize import dumps_yaml, load_yaml

from qhead.base.errors import QheadError, plainly, suggest
from qhead.base.files import write_text
from qhead.study.runner.locks import LOCK, mend_lock, require_unshared
from qhead.study.runner.pool import Job

PIPELINE = "dvc.yaml"
# A stage script whose arguments a shell would pass on as they are.
SCRIPT_COMMAND = re.compile(r"python +([\w./-]+/)?stages/\w+\.py( +[\w.,:=@/+-]+)* *")
WITHOUT_STARTUP_FILES = {"zsh": ["--no-rcs"], "fish": ["--no-config"]}  # as DVC runs them
STAGE_LISTS = (
    "The stages are made from three keys that params.yaml must have: a list of seeds, as in "
    "`seeds: [0, 1, 2]`, and `rivals` and `rules`, which may be `{}` and `[]`."
)


class Pipeline:
    def __init__(self, repo: Repo, targets: list[str]) -> None:
        self.repo = repo
        self.upstream = plan(repo, targets)
        self.stages = list(self.upstream)
        reads = {dep.fs_path for stage in self.stages for dep in stage.deps if is_local(dep)}
        require_unshared(repo, [*reads], [out.fs_path for it in self.stages for out in it.outs])
        made = [f"{out.fs_path}/" for stage in self.stages if stage.cmd for out in stage.outs]
        # What people write and no command does: code, parameters and inputs.
        self.sources = [
            Path(path)
            for path in reads
            if not any(out.startswith(f"{path}/") or f"{path}/".startswith(out) for out in made)
        ]
        self.sources_at_start = stamp(self.sources)
        self.statuses: dict[str, dict] = {}
        self.finished: set[Stage] = set()

    def is_stale(self, stage: Stage) -> bool:
        """`Stage.changed`. Ask only once everything upstream has finished."""
        if stage.changed_stage():
            return True
        if not stage.frozen and (stage.is_callback or stage.always_changed):
            return True
        return any(self.changed_inputs(stage)) or any(out.status() for out in stage.outs)

    def changed_inputs(self, stage: Stage) -> Iterator[str]:
        """Stages share most of their inputs, which are looked at once until a stage finishes."""
        for dependency in [] if stage.frozen else stage.deps:
            keys = dependency.params if isinstance(dependency, ParamsDependency) else None
            question = repr((dependency.fs_path, keys, dependency.hash_info))
            if question not in self.statuses or not is_local(dependency):
                self.statuses[question] = dependency.status()
            for path, state in self.statuses[question].items():
                keyed = keys is not None and isinstance(state, dict)
                yield from [f"{path}:{key}" for key in state] if keyed else [path]

    def restore(self, stage: Stage) -> bool:
        """Bring a stale stage up to date without its command, if DVC would."""
        self.statuses.clear()
        if stage.frozen or not stage.cmd:
            stage.run()  # takes the outputs as they are: a frozen stage's, or a `dvc add`ed file
            if isinstance(stage, PipelineStage):
                self.finished.add(stage)
            else:
                stage.dump()
            return True
        stage.remove_outs()
        try:
            self.repo.stage_cache.restore(stage)
        except RunCacheNotFoundError:
            return False
        stage.save_deps()
        self.keep(stage)
        return True

    def prepare(self, stage: Stage, environment: dict[str, str]) -> Job:
        """Clear the way for a stage's command, and note the inputs that it starts from."""
        stage.remove_outs()
        stage.save_deps()
        lines = stage.cmd if isinstance(stage.cmd, list) else stage.cmd.splitlines()
        is_script = len(lines) == 1 and SCRIPT_COMMAND.fullmatch(lines[0])
        shell = os.environ.get("SHELL") or "/bin/sh"
        options = WITHOUT_STARTUP_FILES.get(Path(shell).name, [])
        root = os.environ.get("DVC_ROOT", self.repo.root_dir)
        return Job(
            folder=stage.wdir,
            environment={"DVC_ROOT": root, "DVC_STAGE": stage.addressing, **environment},
            script=lines[0].split()[1:] if is_script else [],
            commands=[] if is_script else [[shell, *options, "-c", line] for line in lines],
            sources=stamp(self.sources),
        )

    def record(self, stage: Stage) -> None:
        """Keep what a prepared stage's command has written."""
        self.statuses.clear()
        if changed := ", ".join(self.changed_inputs(stage)):
            raise QheadError(f"{changed} changed while it ran. Run again.")
        self.keep(stage)

    def keep(self, stage: Stage) -> None:
        """`Stage.save`, less its hashing of the inputs again, and then `Stage.commit`."""
        stage.save_outs()
        stage.md5 = stage.compute_md5()
        if all(out.use_cache or out.is_metric or out.is_plot for out in stage.outs):
            self.repo.stage_cache.save(stage)
        stage.commit()
        self.finished.add(stage)

    def late_edits(self) -> list[str]:
        """Inputs that were edited after the stages that read them had been dealt with."""
        if stamp(self.sources) == self.sources_at_start:
            return []
        self.statuses.clear()
        return sorted({path for stage in self.stages for path in self.changed_inputs(stage)})

    def write_lock(self) -> None:
        """Put the finished stages in dvc.lock, in `dvc repro`'s order and all or none."""
        if not self.finished:
            return
        entries = dict(self.old_lock.get("stages", {}))
        for stage in filter(self.finished.__contains__, self.stages):
            entries.update(to_lockfile(stage))
        write_text(LOCK, dumps_yaml({**self.old_lock, "stages": entries}))
        with self.repo.scm_context(quiet=True) as git:  # stages it if core.autostage is set
            git.track_file(str(LOCK))

    @cached_property
    def old_lock(self) -> dict:
        return (load_yaml(LOCK) if LOCK.exists() else None) or {"schema": "2.0"}


def plan(repo: Repo, targets: list[str]) -> dict[Stage, list[Stage]]:
    """Each stage, in `dvc repro`'s order, with those before it. Other pipelines are left out."""
    try:
        stages = repo.index.stages
    except DvcException:
        if not mend_lock():
            raise
        stages = repo.index.stages
    own = [stage for stage in stages if stage.relpath == PIPELINE]
    chosen = [stage for target in targets for stage in select(own, target)] or own
    if not chosen:
        return {}
    graph = get_active_graph(repo.index.graph)
    graph.remove_nodes_from(
        [stage for stage in graph if isinstance(stage, PipelineStage) and stage.relpath != PIPELINE]
    )
    order = dict.fromkeys(plan_repro(graph, chosen))
    # The full graph, since even a frozen stage hashes its dependencies when it is recorded.
    return {
        stage: [earlier for earlier in repo.index.graph.successors(stage) if earlier in order]
        for stage in order
    }


def select(stages: list[PipelineStage], target: str) -> list[PipelineStage]:
    if found := [stage for stage in stages if target in (stage.name, group(stage.name))]:
        return found
    names = dict.fromkeys(stage.name if "@" in target else group(stage.name) for stage in stages)
    raise QheadError(f"{PIPELINE} has no stage {target}. {suggest(target, names)}")


def group(stage: str) -> str:
    """The `foreach` or `matrix` block that a stage comes from, or else its own name."""
    return stage.partition("@")[0]


def is_local(dependency: Dependency) -> bool:
    return type(dependency) in (Dependency, ParamsDependency) and dependency.protocol == "local"


def stamp(paths: list[Path]) -> int:
    """A number that changes when a file at or under one of the paths does."""
    states = set()
    for file in (file for path in paths for file in (path, *path.rglob("*"))):
        with suppress(OSError):
            if "__pycache__" not in file.parts and file.is_file():
                status = file.stat()
                states.add((file, status.st_ino, status.st_size, status.st_mtime_ns))
    return hash(frozenset(states))


def explain(error: BaseException) -> str:
    """An error and its causes on one line, as DVC shows them."""
    return f"{error}: {explain(error.__cause__)}" if error.__cause__ else plainly(error)


@contextmanager
def open_pipeline(targets: list[str]) -> Iterator[Pipeline]:
    """The current folder's pipeline, locked. However the block ends, finished stages are kept."""
    if not Path(PIPELINE).is_file():
        raise QheadError(f"there is no {PIPELINE} here. Enter a study, or make one: qhead init.")
    for library in ("dvc", "dvc_data", "dvc_objects"):
        logging.getLogger(library).setLevel(logging.CRITICAL)  # also hides their progress bars
    try:
        with Repo() as repo, lock_repo(repo):
            pipeline = Pipeline(repo, targets)
            try:
                yield pipeline
            finally:
                pipeline.write_lock()
    except NotDvcRepoError:
        raise QheadError("this folder is in no DVC repository. Run `dvc init` first.") from None
    except LockError as error:
        raise QheadError(f"another `qhead run` or `dvc` is at work here. {error}") from None
    except ResolveError as error:  # met before the `plan` stage can check params.yaml
        raise QheadError(f"{explain(error)}\n{STAGE_LISTS}") from None
    except DvcException as error:
        raise QheadError(explain(error)) from None
