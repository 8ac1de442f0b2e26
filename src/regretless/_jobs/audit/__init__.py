"""Estimating the regret of logged decisions."""
