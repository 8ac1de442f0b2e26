"""The policy for features, prices and bids. docs/internals/context.md has the method."""
