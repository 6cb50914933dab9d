"""A study's results for people: the page, the terminal, a notebook and a folder to publish."""
