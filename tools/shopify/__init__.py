"""Orders and refunds through the Shopify Admin GraphQL API."""
