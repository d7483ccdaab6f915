"""Services that send money back to customers."""
