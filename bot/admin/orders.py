"""`order`, `orders add`, `list` and `remove`, `refunds` and `try`."""

from datetime import UTC, date, datetime, time, timedelta

from bot.admin import forms
from bot.admin.formatting import bullets, code
from bot.admin.ledger_files import send_ledger_file
from bot.admin.pending import WAITING_FOR
from bot.admin.request import AdminRequest, CommandError
from bot.months import month_of
from bot.slack import blocks
from bot.slack.api import Json
from bot.slack.blocks import escape, without_markup
from bot.support.request_card import request_buttons, request_title
from kb.money import format_money
from kb.sentences import clip
from tools.ledger.export import csv_file
from tools.ledger.request import Request
from tools.orders.model import Order, OrderSourceError, local_day
from tools.text import counted

_MOST_REFUNDS = 12


async def show(request: AdminRequest) -> None:
    desk, number = request.bot.desk, without_markup(request.text).strip("`*_")
    if not number:
        raise CommandError("Give the order's number, as in `/deskhand order 1001`.")
    try:
        order = await desk.access.inspect(request.user, number)
    except OrderSourceError as error:
        raise CommandError(f"I can't read orders just now: {escape(str(error))}") from None
    # The ledger outlasts an export that held the order.
    requests = await desk.ledger.for_order(order.number if order else number)
    if not (order or requests):
        raise CommandError(
            f"I know no order {code(number)}. If it is newer than the last export, "
            "`/deskhand orders add` takes a fresh one."
        )
    title = f"Order {order.number if order else requests[0].order}"
    body = [blocks.header(title)]
    body += _order_blocks(request, order) if order else [blocks.context("It is in no export now.")]
    if len(requests) > _MOST_REFUNDS:
        body.append(blocks.context(f"The last {_MOST_REFUNDS} of {len(requests)} requests:"))
    for entry in requests[-_MOST_REFUNDS:]:
        body += [blocks.section(_history(entry)), *request_buttons(entry)]
    request.reply(title, body if requests else [*body, blocks.section("No refund requests.")])


def upload_form(channel: str) -> Json:
    hint = "An export of your store's orders. Of two copies of an order, the further along counts."
    return forms.form("orders add", "Add orders", "Add", channel, [forms.file_input("File", hint)])


async def add(request: AdminRequest) -> None:
    name, content = await request.uploaded_file()
    try:
        added = await request.bot.desk.commerce.add_export(name, content)
    except OrderSourceError as error:
        raise CommandError(f"No orders were added. {escape(str(error))}") from None
    lines = [
        f"Read {counted(added.count, 'order')} from {code(name)}. "
        f"To take it back: `/deskhand orders remove {added.name.partition('/')[0]}`"
    ]
    if problems := [escape(clip(problem, 300)) for problem in added.problems]:
        lines += [":warning: Not everything in it could be read:", bullets(problems, 10)]
    if lost := await request.bot.desk.commerce.files.overruled(added.name):
        lines += [
            f":warning: I do not use its copy of {counted(len(lost), 'order')}, since another file "
            "shows it further along: paid, shipped, cancelled or refunded. If that file is wrong, "
            "correct or remove it.",
            bullets([f"{code(order)} stays as in {code(file)}" for order, file in lost], 10),
        ]
    request.say("\n".join(lines))


async def list_uploads(request: AdminRequest) -> None:
    lines = [
        f"{code(name.partition('/')[0])}: {code(name.partition('/')[2])}, "
        f"{counted(file.orders, 'order')}, {blocks.moment(datetime.fromtimestamp(file.made, UTC))}"
        for name, file in (await request.bot.desk.commerce.files.uploaded()).items()
    ]
    hint = "\n`/deskhand orders remove CODE` takes one back." if lines else ""
    request.say(f"*{counted(len(lines), 'uploaded export')}*\n{bullets(lines, 60)}{hint}")


async def remove(request: AdminRequest) -> None:
    upload = without_markup(request.text).strip("`")
    if not await request.bot.desk.commerce.files.remove_export(upload):
        raise CommandError("There is no such upload. `/deskhand orders list` has their codes.")
    request.say("That export is no longer used.")


async def export(request: AdminRequest) -> None:
    desk = request.bot.desk
    zone, typed = desk.settings.timezone, without_markup(request.text).lower()
    if typed == "all":
        span, period, label = [], "all", "the whole ledger"
    else:
        today = (await desk.ledger.now()).astimezone(zone).date()
        if (first := month_of(typed or "this", today)) is None:
            raise CommandError(
                f"{code(typed)} is not a month that I can read. Write it as `{today:%Y-%m}`, "
                f"`{today:%B}`, `last` or `all`."
            )
        after = (first + timedelta(days=31)).replace(day=1)
        span = [datetime.combine(day, time(), zone) for day in (first, after)]
        period, label = f"{first:%Y-%m}", f"{first:%B %Y}"
    content, totals = await csv_file(desk.ledger.all(*span), zone)
    if not totals:
        raise CommandError(
            f"There are no refund requests in {label}. Name another month as in "
            "`/deskhand refunds last`, or take everything with `/deskhand refunds all`."
        )
    lines = [
        f"{row['currency']} {row['status']}: {row['amount']} ({counted(row['count'], 'request')})"
        for row in totals
    ]
    summary = f"*Refunds requested in {label}*\n{bullets(lines, 100)}"
    await send_ledger_file(request, f"refunds-{period}.csv", content, summary, span)
    request.say(f"{summary}\nThe CSV file is in my direct messages with you.")


async def practise(request: AdminRequest) -> None:
    desk, workspace = request.bot.desk, request.bot.workspace
    settings = desk.settings
    order = await desk.access.practice_order(request.user, settings.currency, settings.timezone)
    request.say(
        f"Your practice order is *{order.number}*, for {format_money(order.total, order.currency)}."
        f"\n1. Write to me as a customer would: `I want to return order {order.number}`\n"
        f"2. Its card appears in <#{workspace.managers_channel}> and in `/deskhand pending`.\n"
        "3. Approve or deny it yourself, which you could not do for a real order of your own.\n"
        "No money moves, and it stays out of exports and figures."
    )


def _order_blocks(request: AdminRequest, order: Order) -> list[Json]:
    """E-mail and street addresses are never repeated, even to admins."""

    def money(minor: int) -> str:
        return format_money(minor, order.currency)

    def day(moment: date) -> str:
        return local_day(moment, request.bot.desk.settings.timezone).isoformat()

    state = "cancelled" if order.cancelled else order.status or order.fulfilment.replace("_", " ")
    parcels = ", ".join(f"{parcel.carrier} {parcel.tracking}".strip() for parcel in order.parcels)
    facts = {
        "Customer": escape(order.name),
        "Placed": day(order.placed_at),
        "Status": escape(state) + ("" if order.paid else ", unpaid"),
        "Delivered": day(order.delivered_at) if order.delivered_at else "",
        "Tracking": escape(parcels),
        "Total": money(order.total),
        "Refunded at the store": money(order.refunded) if order.refunded else "",
        "From an export of": blocks.moment(order.as_of) if order.as_of else "",
    }
    items = [
        f"{item.quantity} × {escape(clip(item.label, 150))} at {money(item.price)}"
        for item in order.items
    ]
    extras = {"Discount": -order.discount, "Shipping": order.shipping, "Tax": order.tax}
    rest = [f"{name}: {money(amount)}" for name, amount in extras.items() if amount]
    return [
        blocks.fields((name, value) for name, value in facts.items() if value),
        *blocks.mrkdwn_sections(f"{bullets(items, 50)}\n{' · '.join(rest)}"),
    ]


def _history(request: Request) -> str:
    steps = [
        f"{blocks.moment(step.at)}: {step.kind}"
        + (f" by <@{step.by}>" if step.by else "")
        + (f", {format_money(step.amount, request.currency)}" if step.amount else "")
        + (f" {code(step.note)}" if step.note else "")
        for step in request.steps[-8:]
    ]
    state = ", ".join(
        filter(None, (request.outward_status, WAITING_FOR.get(request.waiting_for or "")))
    )
    return f"*{escape(request_title(request))}* ({request.id}): {state}\n{bullets(steps)}"
