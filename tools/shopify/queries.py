"""What is read from Shopify; each operation holds its own mutations. Values travel as variables."""

API_VERSION = "2026-10"

SHOP = """query Shop {
  shop { name orderNumberFormatPrefix orderNumberFormatSuffix }
  currentAppInstallation { accessScopes { handle } }
}"""

SEARCH = """query Search($search: String!, $first: Int!, $newestFirst: Boolean!) {
  orders(query: $search, first: $first, sortKey: CREATED_AT, reverse: $newestFirst) {
    nodes { id name email }
  }
}"""

# Amounts are in the presentment currency: the one that the customer paid in.
# Pages are small because Shopify refuses a query that could cost over 1,000 points.
ORDER = """query Order($id: ID!, $after: String, $tags: Boolean!) {
  order(id: $id) {
    id name email processedAt cancelledAt closed displayFulfillmentStatus
    presentmentCurrencyCode taxesIncluded
    billingAddress { name zip }
    shippingAddress { name address1 address2 city provinceCode zip countryCodeV2 }
    journal: metafield(namespace: "deskhand", key: "changes") { value compareDigest }
    addressChange: metafield(namespace: "deskhand", key: "address_change") { value }
    totalPriceSet { ...money }
    totalReceivedSet { ...money }
    totalRefundedSet { ...money }
    totalOutstandingSet { ...money }
    totalCapturableSet { ...money }
    totalTaxSet { ...money }
    currentShippingPriceSet { ...money }
    shippingLines(first: 10) { nodes { discountedPriceSet { ...money } } }
    fulfillments { status displayStatus deliveredAt trackingInfo { company number url } }
    transactions {
      id kind status gateway manualPaymentGateway paymentId
      parentTransaction { id } amountSet { ...money }
    }
    refunds {
      id note
      refundLineItems(first: 50) { nodes { quantity lineItem { id } } }
      transactions(first: 10) { nodes { status errorCode amountSet { ...money } } }
    }
    lineItems(first: 25, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes {
        id name sku variantTitle quantity currentQuantity
        product @include(if: $tags) { tags productType }
        originalUnitPriceSet { ...money }
        discountAllocations { allocatedAmountSet { ...money } }
        taxLines { priceSet { ...money } }
      }
    }
  }
}
fragment money on MoneyBag { presentmentMoney { amount } }"""

VARIANTS = """query Variants($after: String) {
  shop { currencyCode }
  productVariants(first: 250, after: $after) {
    nodes { title sku price compareAtPrice availableForSale product { title handle status } }
    pageInfo { hasNextPage endCursor }
  }
}"""
