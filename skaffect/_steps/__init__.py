"""What every step stands on, and what evaluation, caching and live use ask of one."""
