"""Reading, transforming and rendering training sets."""
