"""From the runs of a study to its scores, intervals and verdicts. `analysis.analyse` does all."""
