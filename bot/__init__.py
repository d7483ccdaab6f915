"""Slack, the command line, settings and the wiring of the app."""
