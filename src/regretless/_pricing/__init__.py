"""From a sales history to a price list."""
