"""Judges, graders and their metrics."""
