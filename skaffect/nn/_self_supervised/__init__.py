"""Pretraining without labels, and heads on the pretrained trunk."""
