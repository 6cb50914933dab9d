"""The stages that `dvc repro` would visit, and what each of them waits for."""

from pathlib import Path

from dvc.repo import Repo
from dvc.repo.reproduce import get_active_graph, plan_repro
from dvc.stage import PipelineStage, Stage

from qhead.base.errors import QheadError, suggest
from qhead.study.runner.hashes import is_local

PIPELINE = "dvc.yaml"


def plan(repo: Repo, targets: list[str]) -> dict[Stage, list[Stage]]:
    """Each stage, in `dvc repro`'s order, with those before it. Other pipelines are left out."""
    own = [stage for stage in repo.index.stages if stage.relpath == PIPELINE]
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
    if found := [stage for stage in stages if target in (stage.name, group(stage))]:
        return found
    names = dict.fromkeys(stage.name if "@" in target else group(stage) for stage in stages)
    raise QheadError(f"{PIPELINE} has no stage {target}. {suggest(target, names)}")


def group(stage: Stage) -> str:
    """The `foreach` or `matrix` block that a stage comes from, or else its own name."""
    return str(stage.raw_data.generated_from or stage.addressing)


def source_paths(stages: list[Stage]) -> list[str]:
    """The dependencies that people write and no command does: code, parameters and inputs."""
    made = {Path(out.fs_path) for stage in stages if stage.cmd for out in stage.outs}
    holding_made = made.union(*(path.parents for path in made))
    paths = {dep.fs_path for stage in stages for dep in stage.deps if is_local(dep)}
    return sorted(
        path
        for path in paths
        if Path(path) not in holding_made and made.isdisjoint(Path(path).parents)
    )
