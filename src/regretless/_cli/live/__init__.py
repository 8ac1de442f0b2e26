"""``ask``, ``tell``, ``warm`` and ``status``: a live tuner for scripts."""
