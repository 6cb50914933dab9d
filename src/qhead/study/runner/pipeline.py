"""DVC's side of a run: `Stage.reproduce` taken apart, so that commands can run in between.

DVC's own methods would lock each path, rebuild the index and rewrite dvc.lock for every stage.
Here the repository stays locked throughout, and dvc.lock is written for many stages at once.
"""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dvc.dependency import ParamsDependency
from dvc.env import DVC_ROOT, DVC_STAGE
from dvc.exceptions import DvcException, NotDvcRepoError
from dvc.lock import LockError
from dvc.parsing import ResolveError
from dvc.repo import Repo, lock_repo
from dvc.rwlock import rwlock
from dvc.stage import PipelineStage, Stage
from dvc.stage.cache import RunCacheNotFoundError, _can_hash
from dvc.stage.run import _enforce_cmd_list, _make_cmd, get_executable, prepare_kwargs
from dvc.stage.serialize import to_lockfile
from dvc.utils.serialize import dumps_yaml, load_yaml

from qhead.base.errors import QheadError
from qhead.base.files import replacing, write_text
from qhead.study.runner.graph import PIPELINE, plan, source_paths
from qhead.study.runner.hashes import Hashes, is_local
from qhead.study.runner.job import Job

LOCK = Path("dvc.lock")
# A stage script whose arguments a shell would pass on as they are.
SCRIPT_COMMAND = re.compile(r"python +([\w./-]+/)?stages/\w+\.py( +[\w.,:=@/+-]+)* *")
STAGE_LISTS = (
    "The stages are made from three keys that params.yaml must have: a list of seeds, as in "
    "`seeds: [0, 1, 2]`, and `rivals` and `rules`, which may be `{}` and `[]`."
)


class Pipeline:
    def __init__(self, repo: Repo, targets: list[str]) -> None:
        self.repo = repo
        self.upstream = plan(repo, targets)
        self.stages = list(self.upstream)
        self.sources = source_paths(self.stages)
        self.hashes = Hashes()
        for stage in self.stages:
            for dependency in filter(is_local, stage.deps):
                self.hashes.share(dependency)
        self.sources_at_start = self.sources_stamp()
        self.finished: set[Stage] = set()
        self.written = 0
        self.old_lock: dict | None = None

    def check_unshared(self) -> None:
        """`dvc repro` unlocks the repository while a command runs, and locks only its paths."""
        reads = list({dep.fs_path for stage in self.stages for dep in stage.deps if is_local(dep)})
        writes = [out.fs_path for stage in self.stages for out in stage.outs]
        hardlink = self.repo.config["core"].get("hardlink_lock", False)
        with rwlock(self.repo.tmp_dir, self.repo.fs, " ".join(sys.argv), reads, writes, hardlink):
            pass

    def is_stale(self, stage: Stage) -> bool:
        """`Stage.changed`. Ask only once everything upstream has finished."""
        if stage.changed_stage():
            return True
        if not stage.frozen and (stage.is_callback or stage.always_changed):
            return True
        return bool(self.changed_inputs(stage)) or any(out.status() for out in stage.outs)

    def changed_inputs(self, stage: Stage) -> list[str]:
        self.hashes.look_again()
        changed = []
        for dependency in [] if stage.frozen else stage.deps:
            for path, state in dependency.status().items():
                keyed = isinstance(dependency, ParamsDependency) and isinstance(state, dict)
                changed += [f"{path}:{key}" for key in state] if keyed else [path]
        return changed

    def restore(self, stage: Stage) -> bool:
        """Bring a stale stage up to date without its command, if DVC would."""
        self.hashes.look_again()
        if stage.frozen or not stage.cmd:
            stage.run()  # takes the outputs as they are: a frozen stage's, or a `dvc add`ed file
            if isinstance(stage, PipelineStage):
                self.finished.add(stage)
            else:
                stage.dump()
            return True
        clear_outputs(stage)
        try:
            self.repo.stage_cache.restore(stage)
        except RunCacheNotFoundError:
            return False
        self.keep(stage)
        return True

    def prepare(self, stage: Stage) -> Job:
        """Clear the way for a stage's command, and note the inputs that it starts from."""
        self.hashes.look_again()
        clear_outputs(stage)
        stage.save_deps()
        commands = _enforce_cmd_list(stage.cmd)
        is_script = len(commands) == 1 and SCRIPT_COMMAND.fullmatch(commands[0])
        environment = prepare_kwargs(stage)["env"]
        return Job(
            folder=stage.wdir,
            environment={name: environment[name] for name in (DVC_ROOT, DVC_STAGE)},
            script=commands[0].split()[1:] if is_script else [],
            commands=[] if is_script else [_make_cmd(get_executable(), it) for it in commands],
            sources=self.sources_stamp(),
        )

    def record(self, stage: Stage) -> None:
        """Keep what a prepared stage's command has written."""
        if changed := self.changed_inputs(stage):
            raise QheadError(f"{', '.join(changed)} changed while it ran. Run again.")
        self.keep(stage)

    def keep(self, stage: Stage) -> None:
        stage.save(run_cache=in_run_cache(stage))
        for out in stage.outs:
            out.commit()
        self.finished.add(stage)

    def sources_stamp(self) -> int:
        return hash(tuple(map(self.hashes.stamp, self.sources)))

    def late_edits(self) -> list[str]:
        """Inputs that were edited after the stages that read them had been dealt with."""
        self.hashes.look_again()
        if self.sources_stamp() == self.sources_at_start:
            return []
        return sorted({path for stage in self.stages for path in self.changed_inputs(stage)})

    def write_lock(self) -> None:
        """Put the finished stages in dvc.lock, in `dvc repro`'s order and all or none."""
        if len(self.finished) == self.written:
            return
        if self.old_lock is None:
            self.old_lock = (load_yaml(LOCK) if LOCK.exists() else None) or {"schema": "2.0"}
        entries = dict(self.old_lock.get("stages", {}))
        for stage in filter(self.finished.__contains__, self.stages):
            entries.update(to_lockfile(stage))
        with replacing(LOCK.absolute()) as draft:
            write_text(draft, dumps_yaml({**self.old_lock, "stages": entries}))
        self.written = len(self.finished)
        with self.repo.scm_context(quiet=True) as git:  # stages it if core.autostage is set
            git.track_file(str(LOCK))


def clear_outputs(stage: Stage) -> None:
    for out in stage.outs:
        if out.persist:
            out.unprotect()
        else:
            out.remove()


def in_run_cache(stage: Stage) -> bool:
    """Whether DVC can restore this stage's outputs without an entry in dvc.lock."""
    cached = all(out.use_cache or out.is_metric or out.is_plot for out in stage.outs)
    return cached and _can_hash(stage)


def explain(error: BaseException) -> str:
    """An error and its causes on one line, as DVC shows them."""
    return f"{error}: {explain(error.__cause__)}" if error.__cause__ else str(error)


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
            pipeline.check_unshared()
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
