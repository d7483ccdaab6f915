"""Real replicas under every kind of failure, judged by what Slack and Stripe received."""
