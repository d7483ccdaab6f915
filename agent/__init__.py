"""The conversation and refund graphs, their models and their wording."""
