"""Orders, proof of ownership, the returns policy, the refund ledger and payouts."""
