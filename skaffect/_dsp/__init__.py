"""Array functions that several subpackages share. Nothing here knows about frames."""
