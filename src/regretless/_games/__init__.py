"""Games, their gaps, and the solvers that find equilibria."""
