"""What a game is: players, payoffs, built-in games and ``.nfg`` files."""
