"""Shopify's Admin GraphQL API on loopback.

    async with Shopify() as shopify:
        shopify.add_order({"number": "#1001", ...})  # in the form of an order file
        services = ServiceSettings(**shopify.settings)
        ...
        assert shopify.paid("#1001") == Decimal("32.00")

Queries are validated and run against the schema that Shopify publishes, variables included.
"""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cache

from aiohttp import web
from graphql import GraphQLError, default_field_resolver, execute, parse

from tests.shopify_schema import document_errors, schema, variable_errors
from tests.standins.payments import PaymentService
from tests.standins.shopify_changes import OrderChanges
from tests.standins.shopify_orders import StoredOrder

CLIENT_ID, CLIENT_SECRET = "standin-client", "standin-secret"
PERSONAL = {"email", "zip", "phone"}
SCOPES = {
    "product|productVariants": "read_products",
    "refundCreate|orderCancel|orderUpdate|orderOpen|orderInvoiceSend|metafieldsSet": "write_orders",
    r"orderEdit\w+": "write_order_edits",
    "returns|returnCalculate|returnCreate|returnProcess": "write_returns",
}
TERM = r'(name|email):"((?:[^"\\]|\\.)*)"'
THROTTLED = {
    "errors": [{"message": "Throttled", "extensions": {"code": "THROTTLED"}}],
    "extensions": {
        "cost": {
            "requestedQueryCost": 10,
            "throttleStatus": {"currentlyAvailable": 5, "restoreRate": 100.0},
        }
    },
}


@cache
def _checked(query):
    document = parse(query)
    return document, document_errors(document)


def _denied(message):
    return GraphQLError(message, extensions={"code": "ACCESS_DENIED"})


class Shopify(OrderChanges, PaymentService):
    def __init__(self, prefix="#"):
        super().__init__()
        self.prefix = prefix
        self.orders = {}
        self.variants = []
        self.scopes = {"read_all_orders", *SCOPES.values()}
        self.protected_data = True
        self.tokens = set()
        """Clear it to expire them."""
        self.tokens_issued = 0
        self.token_seconds = 86399
        self.throttled = 0
        """How many of the next queries to throttle."""
        self.searches = []
        self.calls = []
        """The name of each operation that has arrived."""
        self.on_call = lambda name: None
        """Runs before each. It may give "error" to lose the call, or "cut" to lose its answer."""
        self._jobs = {}
        schema()  # now, rather than within a client's time-out

    @property
    def settings(self):
        return {
            "payout": "shopify",
            "shopify_shop": "standin.myshopify.com",
            "shopify_client_id": CLIENT_ID,
            "shopify_client_secret": CLIENT_SECRET,
            "shopify_api_url": self.url,
        }

    def add_order(self, form, payments=None):
        """`payments` maps gateways to amounts, where it was not all paid by card."""
        order = StoredOrder(f"gid://shopify/Order/{len(self.orders) + 1}", form, payments)
        self.orders[form["number"]] = order
        return order

    def add_variant(self, sku, price, name=None, title="Default Title"):
        product = {"title": name or sku, "handle": name or sku, "status": "ACTIVE"}
        id = f"gid://shopify/ProductVariant/{len(self.variants) + 1}"
        facts = {"sku": sku, "price": price, "availableForSale": True, "product": product}
        self.variants.append({"id": id, "title": title} | facts)

    def paid(self, number=None):
        """The money that has moved."""
        orders = [self.orders[number]] if number else self.orders.values()
        return sum((order.refunded for order in orders), Decimal(0))

    def settle(self, succeed=True):
        for order in self.orders.values():
            order.settle(succeed)

    def reverse(self):
        """The banks send back every refund so far."""
        for order in self.orders.values():
            order.reverse()

    async def _answer(self, request):
        if request.path == "/admin/oauth/access_token":
            return self._grant(await request.post()), None
        if not re.fullmatch(r"/admin/api/20\d\d-(01|04|07|10)/graphql\.json", request.path):
            return web.json_response({"errors": "Not Found"}, status=404), None
        if request.headers.get("X-Shopify-Access-Token") not in self.tokens:
            return web.json_response({"errors": "[API] Invalid access token"}, status=401), None
        body = await request.json()
        self.calls.append(name := re.match(r"\w+ (\w+)", body["query"])[1])
        fault = self.on_call(name) or (self._next_fault() if name == "Refund" else None)
        if fault == "error":
            return web.Response(status=500), None
        if fault == "throttle" or self.throttled:
            self.throttled = max(0, self.throttled - 1)
            return web.json_response(THROTTLED), None
        document, errors = _checked(body["query"])
        if errors := errors or variable_errors(document, body["variables"]):
            return web.json_response({"errors": [error.formatted for error in errors]}), None
        result = execute(
            schema(),
            document,
            context_value=fault,
            variable_values=body["variables"],
            field_resolver=self._resolve,
        )
        return web.json_response(result.formatted), fault

    def _grant(self, form):
        given = form.get("grant_type"), form.get("client_id"), form.get("client_secret")
        if given != ("client_credentials", CLIENT_ID, CLIENT_SECRET):
            return web.json_response({"error": "invalid_client"}, status=400)
        self.tokens_issued += 1
        self.tokens.add(token := f"shpat_{self.tokens_issued}")
        return web.json_response({"access_token": token, "expires_in": self.token_seconds})

    def _resolve(self, source, info, **arguments):
        field = info.field_name
        for fields, scope in SCOPES.items():
            if scope not in self.scopes and re.fullmatch(fields, field):
                raise _denied(f"Access denied for {field} field. Required access: `{scope}`.")
        if field in PERSONAL and not self.protected_data:
            raise _denied(f"This app is not approved to use the {field} field.")
        connection = "Connection" in str(info.return_type)
        if connection and not 0 < arguments.get("first", 0) <= 250:
            raise GraphQLError("you must provide one of first or last, up to 250")
        if source is None:
            value = getattr(self, f"_{field}")(info, **arguments)
        else:
            value = default_field_resolver(source, info, **arguments)
        if not connection:
            return value
        start = int(arguments.get("after") or 0)
        end = start + arguments["first"]
        more = {"hasNextPage": end < len(value), "endCursor": str(end)}
        return {"nodes": value[start:end], "pageInfo": more}

    def _shop(self, info):
        affixes = {"orderNumberFormatPrefix": self.prefix, "orderNumberFormatSuffix": ""}
        return {"name": "Stand-in Store", "currencyCode": "USD"} | affixes

    def _productVariants(self, info, query=None, **_):
        if query is None:
            return self.variants
        sku = re.fullmatch(r'sku:"(.*)"', query)[1].lower()
        return [each for each in self.variants if (each["sku"] or "").lower().startswith(sku)]

    def _currentAppInstallation(self, info):
        return {"accessScopes": [{"handle": scope} for scope in self.scopes]}

    def _visible(self):
        since = str(datetime.now(UTC) - timedelta(days=60))
        everything = "read_all_orders" in self.scopes
        return [o for o in self.orders.values() if everything or o.form["placed_at"] >= since]

    def _stored(self, id):
        return next((order for order in self._visible() if order.id == id), None)

    def _order(self, info, id):
        return (order := self._stored(id)) and order.node()

    def _orders(self, info, query="", reverse=False, **_):
        self.searches.append(query)
        # Like Shopify's, this search is loose, and one that it cannot parse filters nothing.
        parsed = re.fullmatch(rf"{TERM}(?: OR {TERM})*", query)
        terms = [(f, re.sub(r"\\(.)", r"\1", t).lower()) for f, t in re.findall(TERM, query)]
        found = [
            order
            for order in sorted(self._visible(), key=lambda o: o.form["placed_at"], reverse=reverse)
            if not parsed
            or any(order.form[{"name": "number"}.get(f, f)].lower().startswith(t) for f, t in terms)
        ]
        return [order.node() for order in found]

    def _refundCreate(self, info, input):
        directives = [d for d in info.field_nodes[0].directives if d.name.value == "idempotent"]
        if not directives:
            raise GraphQLError("The @idempotent directive is required for this mutation.")
        variables = getattr(info.variable_values, "coerced", info.variable_values)
        key = variables[directives[0].arguments[0].value.name.value]
        if key not in self._keys:
            order = self._stored(input["orderId"])
            status = {"pending": "PENDING", "fail": "FAILURE"}.get(info.context, "SUCCESS")
            if cause := order.refusal(input) if order else "Order does not exist":
                return {"userErrors": [{"message": cause}]}
            self._keys[key] = input, order.refund(input, status)
        if self._keys[key][0] != input:
            return {"userErrors": [{"message": "The idempotency key has other parameters"}]}
        return {"refund": self._keys[key][1], "userErrors": []}

    def _orderCancel(self, info, orderId, refundMethod=None, **_):
        order = self._stored(orderId)
        if not order or order.cancelled_at or order.shipments():
            return {"orderCancelUserErrors": [{"message": "Cannot cancel this order"}]}
        id = f"gid://shopify/Job/{len(self._jobs)}"
        self._jobs[id] = order, (refundMethod or {}).get("originalPaymentMethodsRefund")
        return {"job": {"id": id, "done": False}, "orderCancelUserErrors": []}

    def _job(self, info, id):
        order, refund = self._jobs[id]
        order.cancel(refund)
        return {"id": id, "done": True}
