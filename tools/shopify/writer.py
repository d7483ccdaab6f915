"""What the operations share while they carry out one instruction."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

from tools.orders.model import OrderSourceError
from tools.payouts.base import Instruction
from tools.shopify.client import ShopifyClient, ShopifyRefused, user_errors
from tools.shopify.journal import PLANS, Plan
from tools.shopify.records import ShopifyRecord

SAVE_JOURNAL = """mutation SaveJournal($order: ID!, $value: String!, $digest: String) {
  metafieldsSet(metafields: [{
    ownerId: $order, namespace: "deskhand", key: "changes", type: "json",
    value: $value, compareDigest: $digest
  }]) {
    metafields { value compareDigest }
    userErrors { code message }
  }
}"""

_WITH_WAREHOUSE = ("IN_PROGRESS", "PENDING_FULFILLMENT")


@dataclass
class OrderWriter:
    client: ShopifyClient
    instruction: Instruction
    record: ShopifyRecord

    @classmethod
    async def open(cls, client: ShopifyClient, instruction: Instruction) -> Self:
        if (record := await ShopifyRecord.load(client, instruction.order.store_id)) is None:
            raise ShopifyRefused(
                "Shopify no longer shows this order; the app needs read_all_orders."
            )
        return cls(client, instruction, record)

    async def reload(self) -> None:
        try:
            self.record = (await self.open(self.client, self.instruction)).record
        except ShopifyRefused as error:  # it says nothing of what was written just before
            raise OrderSourceError(str(error)) from error

    @property
    def order_id(self) -> str:
        return self.instruction.order.store_id

    @property
    def plan(self) -> Plan | None:
        return self.record.journal.plan(self.instruction.request_id)

    @property
    def is_changed(self) -> bool:
        request, marker = self.instruction.request_id, self.record.node["addressChange"]
        is_moved = bool(marker) and marker["value"] == request
        return self.instruction.is_done or is_moved or self.record.journal.is_made(request)

    def units(self) -> dict[str, int]:
        """The instruction's quantities, by Shopify's ids of the lines."""
        lines = self.record.lines
        if self.instruction.lines.keys() - lines.keys():
            raise ShopifyRefused("The order's items have changed in Shopify.")
        return {lines[line]["id"]: count for line, count in self.instruction.lines.items()}

    def new_units(self) -> list[tuple[str, int]]:
        """One line for each SKU."""
        counts: Counter[str] = Counter()
        for new in self.instruction.new_items:
            counts[new.sku] += new.quantity
        return list(counts.items())

    def check_unshipped(self) -> None:
        if self.record.node["cancelledAt"]:
            raise ShopifyRefused("The order has been cancelled.")
        if self.record.fulfilment != "unshipped":
            raise ShopifyRefused("The order has shipped meanwhile.")
        if self.record.node["displayFulfillmentStatus"] in _WITH_WAREHOUSE:
            raise ShopifyRefused(
                "The order is already with the warehouse, which may not see a change."
            )

    def check_untouched(self) -> None:
        if self.plan and self.record.journal.is_partly_made(self.plan):
            raise ShopifyRefused("These items have been changed in Shopify since the first try.")

    def new_plan(self, session: str = "") -> Plan:
        is_replacement = self.instruction.kind == "replacement"
        return Plan(
            request=self.instruction.request_id,
            attempt=self.instruction.key,
            before={line.id: line.removed for line in self.record.states},
            remove={} if is_replacement else self.units(),
            add=self.new_units(),
            is_replacement=is_replacement,
            session=session,
        )

    async def announce(self, session: str = "") -> None:
        """Write down what is about to be done, as the newest plan."""
        others = [plan for plan in self.record.journal.plans if plan is not self.plan]
        await self._save([*others, self.new_plan(session)])

    async def note(self, **facts: object) -> None:
        plan = self.plan or self.new_plan()
        plans = {each.request: each for each in self.record.journal.plans}
        await self._save([*(plans | {plan.request: plan.model_copy(update=facts)}).values()])

    async def confirm_turn(self) -> None:
        """Read the order once more, just before its items are changed."""
        await self.reload()
        if self.record.journal.plans[-1:] != [self.plan]:
            raise OrderSourceError("Another request is changing this order.")

    async def _save(self, plans: list[Plan]) -> None:
        if self.record.is_journal_damaged:
            raise ShopifyRefused("The order's metafield deskhand.changes has been edited.")
        data = await self.client.call(
            SAVE_JOURNAL,
            order=self.order_id,
            value=PLANS.dump_json(plans, exclude_defaults=True).decode(),
            digest=(self.record.node["journal"] or {}).get("compareDigest"),
        )
        saved = data["metafieldsSet"]
        if any(error["code"] == "STALE_OBJECT" for error in saved["userErrors"]):
            raise OrderSourceError("Another request is changing this order.")
        if cause := user_errors(saved):
            raise ShopifyRefused(f"Shopify did not save Deskhand's notes on the order: {cause}")
        self.record = ShopifyRecord(self.record.node | {"journal": saved["metafields"][0]})
