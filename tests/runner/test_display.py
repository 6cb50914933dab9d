from qhead.study.runner.display import Display


def test_time_left_follows_each_kind_of_stage():
    kinds = {"embed": "embed", "plan": "plan", "stats": "stats"}
    display = Display(kinds | {f"train@{seed}": "train" for seed in range(6)})
    assert display.seconds_left(seats=2) is None
    display.finish("plan", 1)
    display.finish("embed", 600)
    display.finish("train@0", 10)
    display.skip("train@1")
    # Four more runs, and a stage of a new kind at the median, on two seats.
    assert display.seconds_left(seats=2) == (4 * 10 + 10) / 2
    assert display.seconds_left(seats=100) == 10
    display.close()
