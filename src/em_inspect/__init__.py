"""Emergent misalignment experiments on Inspect: was it removed, or only hidden?"""
