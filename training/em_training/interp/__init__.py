"""Activations, the Assistant Axis, projections and LoRA directions."""
