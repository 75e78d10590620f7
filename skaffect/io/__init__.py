"""Readers for device files."""

from ._e4 import read_e4, read_e4_tags

__all__ = ["read_e4", "read_e4_tags"]
