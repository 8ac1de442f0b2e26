"""``mix``: one forecast from several."""
