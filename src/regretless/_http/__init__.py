"""The service's routes, which parse, call ``_live.serving`` and reply. It needs the serve extra."""
