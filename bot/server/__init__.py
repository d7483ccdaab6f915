"""Runs the desk in Slack: the Bolt app, its socket or HTTP server, and its workers."""
