"""A model folder, as a study would leave it, without running a study."""

from qhead.fitting.folders import write_run
from qhead.fitting.partitions import Partitions
from toys import run


def save_run(candidates, features, folder):
    rows = Partitions.load(features)
    write_run(run(candidates, **rows.final), rows.test_labels, features, folder)
    return folder
