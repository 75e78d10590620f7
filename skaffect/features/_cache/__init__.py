"""`Cached` and its parts."""
