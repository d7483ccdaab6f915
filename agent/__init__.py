"""The conversation and approval graphs, their models and their wording."""
