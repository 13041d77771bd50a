"""Questions, cues and rubrics, and their loaders."""
