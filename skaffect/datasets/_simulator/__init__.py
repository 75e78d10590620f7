"""The simulator: people, what their bodies do, and what sensors make of it."""
