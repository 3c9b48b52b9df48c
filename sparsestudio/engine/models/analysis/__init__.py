"""Analysis operators: GOAL, its separable and coupled forms, and two earlier methods."""
