"""Judging a paper's claims: what every folder of qhead_papers builds its `claims` module from."""
