"""The in-process search: keywords and meaning, sentence by sentence."""
