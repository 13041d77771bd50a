"""Reading, stacking and exporting LoRA adapters."""
