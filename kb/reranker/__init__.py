"""A second look at the likeliest sections, by a small language model that runs in-process."""
