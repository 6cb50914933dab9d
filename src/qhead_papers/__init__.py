"""The published studies: a folder for each paper, with its corpora, claims and report sections."""
