"""Readers for device files."""

from ._e4 import read_e4, read_e4_tags
from ._openface import read_openface

__all__ = ["read_e4", "read_e4_tags", "read_openface"]
