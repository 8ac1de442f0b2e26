"""The best equilibrium of a finite game, by a linear objective or by entropy."""
