"""The returns agent. It is code: no model decides anything about an order or its money."""
