"""Minimising a cost over unit vectors."""
