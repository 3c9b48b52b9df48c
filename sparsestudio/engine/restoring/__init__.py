"""Degradations, and solving them tile by tile. Nothing here knows a particular task or model."""
