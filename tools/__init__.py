"""Orders, proof of ownership, what can be requested, the ledger and payouts."""
