"""Studies: a YAML file becomes a graph of keyed steps, which run to a report."""
