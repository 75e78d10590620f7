"""QRS detectors on plain arrays, and the parts that they share."""
