"""Cue placement and generation."""
