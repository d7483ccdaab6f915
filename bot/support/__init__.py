"""The work of the desk in Slack: turns, hand-offs, refund cards and reminders."""
