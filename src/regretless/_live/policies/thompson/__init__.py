"""The default policy. docs/internals/tuner.md describes the method."""
