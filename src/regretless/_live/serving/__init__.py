"""Many stored tuners for many callers at once. ``_http`` puts routes in front of this."""
