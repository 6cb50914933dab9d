"""Reading a study's result tables, with no need of the code that made them."""
