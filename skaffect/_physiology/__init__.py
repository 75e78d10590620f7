"""Beats, skin conductance and spectra as plain functions, which steps and displays share."""
