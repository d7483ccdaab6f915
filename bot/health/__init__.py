"""The checks of `deskhand doctor`."""
