"""The files that cross between training and evaluation. Imports no torch."""
