"""A model that an earlier qhead saved, with the answers that it gave then. Never remake it."""

from pathlib import Path

import pandas as pd

import qhead

FORMAT_1 = Path(__file__).with_name("format_1")


def test_a_model_in_format_1_gives_its_old_answers():
    then = pd.read_csv(FORMAT_1 / "answers.csv")
    now = qhead.load(FORMAT_1).predict(then)
    pd.testing.assert_frame_equal(now, then[now.columns], atol=1e-5)
