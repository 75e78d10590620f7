"""The frame: its dtypes and index, and the base classes of the steps that work on it."""
