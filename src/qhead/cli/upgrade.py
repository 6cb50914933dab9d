"""`qhead upgrade`"""

from pathlib import Path


def upgrade() -> None:
    """Move the study in this folder to the installed version of qhead."""
    from qhead.study.upgrade import upgrade_study

    changed = upgrade_study(Path())
    if not changed:
        print("The study already matches the installed qhead.")
        return
    if "pipeline" in changed:
        print("Replaced dvc.yaml and stages/. The old ones are in before-upgrade/.")
    if "params.yaml" in changed:
        print("params.yaml now states what it left to defaults that have since changed.")
    print(f"Changed: {', '.join(changed)}. `dvc repro` reruns the stages that this affects.")
