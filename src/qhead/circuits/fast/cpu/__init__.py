"""The plan as machine code: `program` lays it out as tables, which `kernels` step through."""
