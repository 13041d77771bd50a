"""What our tasks record in an Inspect log, and reading it back."""
