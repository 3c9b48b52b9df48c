"""Synthesis dictionaries (Hawe's thesis, chapter 4): a patch is a sum of a few atoms."""
