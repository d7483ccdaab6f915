"""Calls to the Admin GraphQL API: tokens that expire, throttling, and errors with their fixes."""

import asyncio
import random
import re
import time
from typing import Any

import aiohttp
import orjson

from tools.lease import CURRENT_LEASE, fence
from tools.orders.model import OrderSourceError
from tools.orders.settings import ServiceSettings
from tools.shopify.queries import API_VERSION

Json = dict[str, Any]

_RENEW_EARLY = 300
_REFUSALS = {
    401: "Shopify rejected the access token. Tokens expire: set SHOPIFY_CLIENT_ID and "
    "SHOPIFY_CLIENT_SECRET, and check that the app is still installed.",
    402: "The Shopify store is frozen. Settle its bill.",
    403: "Shopify denied access. Check the app's scopes.",
    404: "Shopify knows no such store. Check SHOPIFY_SHOP.",
    423: "The Shopify store is locked. Contact Shopify.",
}


class ShopifyRefused(OrderSourceError):
    """Shopify surely did nothing. After any other OrderSourceError, it may have."""


class ShopifyClient:
    def __init__(self, settings: ServiceSettings, timeout: float) -> None:
        self._settings, self._timeout = settings, timeout
        self._url = settings.shopify_api_url or f"https://{settings.shopify_shop}"
        self._session = aiohttp.ClientSession(
            trust_env=not settings.shopify_api_url, trace_configs=[fence(CURRENT_LEASE)]
        )
        self._renews = bool(settings.shopify_client_id and settings.shopify_client_secret)
        self._token, self._renew_at = settings.shopify_access_token.get_secret_value(), 0.0
        self._renewing = asyncio.Lock()

    async def close(self) -> None:
        await self._session.close()

    async def call(self, query: str, **variables: object) -> Json:
        """The time-out covers all of it: a new token, waits when throttled, and the answer."""
        try:
            async with asyncio.timeout(self._timeout):
                return await self._call({"query": query, "variables": variables})
        except TimeoutError:
            raise OrderSourceError("Shopify is slow or throttling; it gave no answer.") from None
        except aiohttp.ClientError as error:
            raise OrderSourceError(f"Could not reach Shopify ({type(error).__name__}).") from None

    async def change(self, mutation: str, purpose: str, **variables: object) -> Json:
        """A mutation's answer, or Refused: "Shopify would not <purpose>"."""
        answer: Json = next(iter((await self.call(mutation, **variables)).values()))
        if cause := user_errors(answer):
            raise ShopifyRefused(f"Shopify would not {purpose}: {cause}")
        return answer

    async def nodes(self, query: str, *path: str, **variables: object) -> list[Json]:
        """Every page of the connection at `path`."""
        nodes: list[Json] = []
        after = None
        while True:
            page = await self.call(query, after=after, **variables)
            for field in path:
                page = page[field]
            nodes += page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return nodes
            after = page["pageInfo"]["endCursor"]

    async def _call(self, request: Json) -> Json:
        rejected = ""
        while True:
            token = await self._current_token(rejected)
            status, answer = await self._post(
                f"/admin/api/{API_VERSION}/graphql.json",
                json=request,
                headers={"X-Shopify-Access-Token": token},
            )
            errors = answer.get("errors")
            errors = errors if isinstance(errors, list) else []
            if status == 401 and self._renews and not rejected:
                rejected = token
            elif status in _REFUSALS:
                raise ShopifyRefused(_REFUSALS[status])
            elif status == 429 or "THROTTLED" in map(_code, errors):
                await asyncio.sleep(_wait(answer))
            elif errors and status == 200:
                raise _explain(errors[0], is_read=request["query"].startswith("query"))
            elif status != 200 or not isinstance(data := answer.get("data"), dict):
                raise OrderSourceError(f"Shopify gave no usable answer (HTTP {status}).")
            else:
                return data

    async def _current_token(self, rejected: str) -> str:
        async with self._renewing:
            if self._renews and (self._token == rejected or time.monotonic() >= self._renew_at):
                form = {
                    "grant_type": "client_credentials",
                    "client_id": self._settings.shopify_client_id,
                    "client_secret": self._settings.shopify_client_secret.get_secret_value(),
                }
                status, grant = await self._post("/admin/oauth/access_token", data=form)
                if status == 429 or status >= 500:
                    raise OrderSourceError(f"Shopify gave no token just now (HTTP {status}).")
                if "access_token" not in grant:
                    raise ShopifyRefused(
                        f"Shopify gave no token ({grant.get('error', status)}). Check "
                        "SHOPIFY_CLIENT_ID and SHOPIFY_CLIENT_SECRET, that the app is installed, "
                        "and that the app and the store belong to one organisation."
                    )
                self._token = grant["access_token"]
                self._renew_at = time.monotonic() + grant.get("expires_in", 86400) - _RENEW_EARLY
            return self._token

    async def _post(self, path: str, **options: Any) -> tuple[int, Json]:
        # A redirect would carry the token to another host.
        async with self._session.post(self._url + path, allow_redirects=False, **options) as reply:
            try:
                answer = orjson.loads(await reply.read())
            except orjson.JSONDecodeError:
                answer = {}
            return reply.status, answer if isinstance(answer, dict) else {}


def user_errors(answer: Json) -> str:
    return " ".join(error["message"].rstrip(".") + "." for error in answer["userErrors"])


def quoted(text: str) -> str:
    """In Shopify's search syntax, a phrase in which nothing is an operator."""
    plain = " ".join(text.encode(errors="replace").decode().split())
    return '"' + re.sub(r'["\\]', r"\\\g<0>", plain) + '"'


def _code(error: Json) -> str:
    return str((error.get("extensions") or {}).get("code", ""))


def _wait(answer: Json) -> float:
    """Until the bucket holds what the query costs; spread out, as other replicas wait too."""
    cost = answer.get("extensions", {}).get("cost", {})
    bucket = cost.get("throttleStatus", {})
    short = cost.get("requestedQueryCost", 100) - bucket.get("currentlyAvailable", 0)
    return float(max(short / (bucket.get("restoreRate") or 100), 0.05)) * random.uniform(1, 1.3)


def _explain(error: Json, *, is_read: bool) -> OrderSourceError:
    message = str(error.get("message", ""))[:300]
    if "not approved to" in message or "protected customer data" in message.lower():
        message = (
            "Shopify withholds customer details. In the app's settings, enable protected customer "
            "data, with the name, e-mail, address and phone fields."
        )
    else:
        message = f"Shopify said: {message}"
    # Denied further down, the mutation has run and only part of its answer is withheld.
    denied = _code(error) == "ACCESS_DENIED" and (is_read or len(error.get("path") or ()) <= 1)
    return (
        ShopifyRefused(message)
        if denied or _code(error) == "INVALID_VARIABLE"
        else OrderSourceError(message)
    )
