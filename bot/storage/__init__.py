"""Redis: the private server, connections, the stored format and backups."""
