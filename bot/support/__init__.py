"""The work of the desk in Slack: turns, hand-offs, request cards and reminders."""
