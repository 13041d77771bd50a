"""LoRA training and interpretability for em-inspect. Runs without Inspect."""
