"""Bolt's listeners for the buttons and forms of customers and staff. Admins' are in `admin`."""
