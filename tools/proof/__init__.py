"""Telling whether an order belongs to the person who asks about it."""
