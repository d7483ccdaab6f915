"""Everything that speaks Slack: its API, its markup, and the ways in and out."""
