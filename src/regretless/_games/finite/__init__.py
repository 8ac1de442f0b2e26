"""Some correlated equilibrium of a finite game."""
