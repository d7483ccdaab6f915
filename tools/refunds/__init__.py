"""The returns policy, amounts, the ledger and the steps of a refund."""
