"""Durable, ordered work in Redis: every inbox and outbox is a lane that one worker drains."""
