"""What admins and managers do from Slack: the slash command, its forms and the App Home."""
