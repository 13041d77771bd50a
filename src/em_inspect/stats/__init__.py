"""Protocols and intervals, shared by the live metrics and the report."""
