"""Judging models: scores of results, the look of atoms, and problems with a planted solution."""
