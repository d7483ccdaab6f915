"""The LangChain tools in a shop's own `tools.py`."""
