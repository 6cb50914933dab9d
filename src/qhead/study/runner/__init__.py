"""`qhead run`: what `dvc repro` does, with the stale stages side by side.

coordinator   walks the graph, asking `pipeline` what is stale and `pool` to run it
pipeline      DVC's side: staleness, the run cache and dvc.lock
pool          Dask's side: which workers are fit, busy or lost
worker        runs on a Dask worker, where each thread is a `seat` with a warm `interpreter`
"""
