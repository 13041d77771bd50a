"""Judging answers that are already saved."""
