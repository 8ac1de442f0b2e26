"""The records of live learning: what was asked, what came of it, and the log of both."""
