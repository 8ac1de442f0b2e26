"""``regretless solve``: a correlated equilibrium of a built-in game or an .nfg file."""
