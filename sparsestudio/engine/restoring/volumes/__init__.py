"""Deconvolving the Z stacks of a fluorescence microscope."""
