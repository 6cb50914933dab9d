"""Python that writes the kernels. It runs once for a machine; see `language` for how to read it."""
