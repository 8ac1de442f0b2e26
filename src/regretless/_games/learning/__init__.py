"""Self-play by any of our learners."""
