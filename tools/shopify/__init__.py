"""Orders, refunds and changes through the Shopify Admin GraphQL API."""
