"""How a shop's order files are read, and which services hold its orders and its money."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, SecretStr, model_validator

OrderField = Literal[
    "number", "name", "first_name", "last_name", "email", "postcode", "country", "placed_at",
    "status", "payment_status", "currency", "delivered_at", "cancelled_at", "tracking", "carrier",
    "tracking_url", "shipping", "tax", "discount", "refunded", "outstanding", "total", "payment_id",
    "fees", "payment_method",
]  # fmt: skip
ItemField = Literal[
    "item", "sku", "variant", "quantity", "price", "item_total", "item_discount", "item_tax",
    "refunded_quantity", "product_type", "tags",
]  # fmt: skip
AddressField = Literal[
    "address_name", "address_first_name", "address_last_name", "address_line1", "address_line2",
    "address_city", "address_region", "address_postcode", "address_country",
]  # fmt: skip
Status = Literal[
    "unpaid", "unshipped", "partly_shipped", "shipped", "delivered", "cancelled", "refunded",
    "partly_refunded", "partly_paid", "paid",
]  # fmt: skip
DateOrder = Literal["day_first", "month_first"]


class OrderSettings(BaseModel):
    """The `[orders]` table."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    columns: dict[OrderField | ItemField | AddressField, str] = {}
    ignore_columns: tuple[str, ...] = ()
    statuses: dict[str, Status] = {}
    date_order: DateOrder | None = None
    decimal_mark: Literal[".", ","] | None = None


def _shop_domain(shop: str) -> str:
    """The secret is sent to this host, so it must be Shopify's."""
    handle = re.fullmatch(
        r"(?:https?://)?(?:admin\.shopify\.com/store/)?([a-z0-9][a-z0-9-]*)"
        r"(?:\.myshopify\.com)?(?:/.*)?",
        shop.strip().lower(),
    )
    if shop and not handle:
        raise ValueError("give the store's myshopify.com address, such as my-shop.myshopify.com")
    return f"{handle[1]}.myshopify.com" if handle else ""


def _service_url(url: str) -> str:
    parts = urlsplit(url)
    if url and (parts.scheme not in ("http", "https") or not parts.hostname):
        raise ValueError("give a URL that starts with https://")
    return url.rstrip("/")


class ServiceSettings(BaseModel):
    """Each field is named as its environment variable, `payout` aside (DESKHAND_PAYOUT)."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    payout: Literal["manual", "shopify", "stripe"] = "manual"
    shopify_shop: Annotated[str, AfterValidator(_shop_domain)] = ""
    shopify_client_id: str = ""
    shopify_client_secret: SecretStr = SecretStr("")
    shopify_access_token: SecretStr = SecretStr("")
    shopify_api_url: Annotated[str, AfterValidator(_service_url)] = ""
    stripe_api_key: SecretStr = SecretStr("")
    stripe_api_url: Annotated[str, AfterValidator(_service_url)] = ""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        client = self.shopify_client_id and self.shopify_client_secret
        if self.shopify_shop and not (client or self.shopify_access_token):
            raise ValueError(
                "SHOPIFY_SHOP needs SHOPIFY_CLIENT_ID and SHOPIFY_CLIENT_SECRET, "
                "or SHOPIFY_ACCESS_TOKEN"
            )
        if not self.shopify_shop and (
            client or self.shopify_access_token or self.payout == "shopify"
        ):
            raise ValueError("set SHOPIFY_SHOP to the store's myshopify.com address")
        if self.payout == "stripe" and not self.stripe_api_key:
            raise ValueError("payouts through Stripe need STRIPE_API_KEY")
        return self
