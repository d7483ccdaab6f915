"""What the desk learns from its conversations: figures, votes, gaps and traces."""
