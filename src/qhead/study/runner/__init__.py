"""`qhead run`: what `dvc repro` does, with the stale stages side by side.

coordinator   walks the graph, asking `pipeline` what is stale and a pool to run it
pipeline      DVC's side: staleness, the run cache and dvc.lock
pool          one machine's warm interpreters
cluster       a pool on each worker of a Dask cluster
"""
