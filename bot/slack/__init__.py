"""Slack's API and markup, and the ways in and out. It knows nothing of hand-offs or cards."""
