"""Requests of every kind: the policy, quotes, the ledger, decisions and settlement."""
