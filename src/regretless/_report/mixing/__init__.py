"""A mixture of forecasts in words, figures and files."""
