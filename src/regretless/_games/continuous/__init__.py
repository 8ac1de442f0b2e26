"""Equilibria of games with a continuum of actions."""
