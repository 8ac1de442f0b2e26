"""``tune``: from a log to the value to use next, for one group or many, night after night."""
