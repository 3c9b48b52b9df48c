"""Kostadinov's overcomplete sparsifying transform."""
