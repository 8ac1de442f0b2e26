"""``regretless tune``: its ``commands``, their shared ``flags``, and the ``job`` they run."""
