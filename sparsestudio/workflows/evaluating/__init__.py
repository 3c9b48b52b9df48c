"""Tables of scores: models × pictures × levels of damage, and the published ones remade."""
