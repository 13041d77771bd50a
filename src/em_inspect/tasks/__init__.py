"""The Inspect tasks, each a short composition of data, solver and scorer."""
