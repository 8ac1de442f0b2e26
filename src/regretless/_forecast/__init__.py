"""Jobs that improve forecasts."""
