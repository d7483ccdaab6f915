"""Orders, and the places they are read from."""
