"""Meters: plays and losses in, regret out. They know no learner."""
