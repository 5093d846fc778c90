"""The mxstack command."""
