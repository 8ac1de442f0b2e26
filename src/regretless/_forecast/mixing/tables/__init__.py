"""``mix_table``: forecast tables as they come, with many series, horizons and a daily state."""
