"""Products, their names, and what they cost today."""
