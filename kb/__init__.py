"""The shop's documents and catalogue, and search over them."""
