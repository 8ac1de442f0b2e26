"""Combining forecasts online, and judging the result in hindsight."""
