"""One YAML file from data to verdict."""
