"""From a model's candidates and a data set's features to its runs: search, folds and seeds."""
