"""How far a distribution is from an equilibrium. Nothing here knows a solver."""
