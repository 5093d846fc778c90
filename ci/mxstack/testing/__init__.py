"""Which tests `mxstack test` runs, and with which tools."""
