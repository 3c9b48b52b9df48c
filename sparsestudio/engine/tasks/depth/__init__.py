"""Depth maps with a registered guide picture (Hawe's thesis, chapter 6)."""
