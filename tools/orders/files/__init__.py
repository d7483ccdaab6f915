"""Orders from files: JSON, Shopify exports and mapped sheets."""
