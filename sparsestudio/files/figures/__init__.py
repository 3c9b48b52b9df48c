"""Figures for print: `parts` describes one, and `writing` has matplotlib set it."""
