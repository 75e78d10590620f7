"""How a signal behaves within a row, mostly without regard to the person's level."""
