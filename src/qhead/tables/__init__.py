"""From published corpora and users' tables to labelled, split rows."""
