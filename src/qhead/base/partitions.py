"""The names of a data set's partitions, each of which splits its rows in one way.

`final` is that of the model that is kept, and `fold_0`, `fold_1`, ... those of cross-validation.
Where settings are chosen by cross-validation too, each has its own `final/search_0` and so on.
"""

FINAL = "final"
FOLD = "fold_"
SEARCH = "/search_"
