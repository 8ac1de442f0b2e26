"""An equilibrium in words and figures."""
