import pytest

from qhead.base.progress import REPORT_VARIABLE, progress, read_report
from qhead.study.runner.display import Display


def test_time_left_follows_each_kind_of_stage():
    kinds = {"embed": "embed", "plan": "plan", "stats": "stats"}
    display = Display(kinds | {f"train@{seed}": "train" for seed in range(6)})
    assert display.seconds_left(2, {}) is None
    display.finish("plan", 1)
    display.finish("embed", 600)
    display.finish("train@0", 10)
    display.skip("train@1")
    # Four more runs, and a stage of a new kind at the median, on two seats.
    assert display.seconds_left(2, {}) == (4 * 10 + 10) / 2
    assert display.seconds_left(100, {}) == 10
    display.close()


def test_a_long_stage_shows_its_own_progress_and_time_left(tmp_path, monkeypatch, capsys):
    display = Display({"embed": "embed"})
    display.start("embed", report := tmp_path / "report")
    monkeypatch.setenv(REPORT_VARIABLE, str(report))
    with progress(None, "Embedding", total=100, delay=0, smoothing=0, position=0) as bar:
        bar.start_t -= 600
        bar.update(25)
        bar.refresh()
        list(progress(range(3), "Inner", delay=0))
        assert read_report(report).seconds_left == pytest.approx(1800, rel=0.05)
        display.refresh(seats=2)
        assert display.bar.desc.startswith(", 30:")
        assert display.bar.desc.endswith("left: embed (Embedding 25%)")
    assert read_report(report) is None
    display.close()
    assert "Inner" not in capsys.readouterr().err
