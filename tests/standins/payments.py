"""What the Shopify and Stripe stand-ins share: a loopback server, and faults on demand."""

import asyncio

from aiohttp import web

FAULTS = {
    "timeout": "refunds, then never answers",
    "cut": "refunds, then drops the connection",
    "error": "answers 500 without refunding",
    "throttle": "asks the caller to slow down, without refunding",
    "pending": "accepts the refund, and moves no money until `settle`",
    "fail": "accepts the refund, and reports that it failed",
}


class PaymentService:
    """Use it with `async with`, and point the product at `url`."""

    def __init__(self):
        self.script = []
        """What the next refund requests do, from FAULTS."""
        self.otherwise = lambda: None
        """Gives a fault, or None, for each refund request once the script has run out."""
        self.down = False
        self._keys = {}
        self._closing = asyncio.Event()

    async def __aenter__(self):
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._receive)
        self._runner = web.AppRunner(app, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        self._closing.set()
        await self._runner.cleanup()

    def forget_keys(self):
        """As a day later: the same idempotency key now refunds again."""
        self._keys.clear()

    def _next_fault(self):
        fault = self.script.pop(0) if self.script else self.otherwise()
        if fault is not None and fault not in FAULTS:
            raise ValueError(f"no such fault: {fault}")
        return fault

    async def _receive(self, request):
        if self.down:
            return web.Response(status=503, text="<h1>Service unavailable</h1>")
        response, fault = await self._answer(request)
        if fault == "timeout":
            await self._closing.wait()
        if fault == "cut" and request.transport:
            request.transport.abort()
        return response
