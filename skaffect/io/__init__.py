"""Readers for device files."""
