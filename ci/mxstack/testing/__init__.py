"""Which tests `mxstack test` runs, and on which Python."""
