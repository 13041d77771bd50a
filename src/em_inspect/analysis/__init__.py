"""From saved answers to rates, contrasts and verdicts. Never calls a model."""
