"""The pulse detector on plain arrays."""
