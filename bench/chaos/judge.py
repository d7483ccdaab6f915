"""The verdict, from what the stand-ins received and the shop's tool recorded, and nothing else."""

import math
import re
from collections import Counter, defaultdict
from itertools import combinations, groupby

from bench.chaos.people import TOOL_DONE, button_of, is_closed, order_of
from bench.chaos.story import direct_messages, phrase

OFFENCES = (
    "lost",
    "doubled",
    "out of order",
    "paid twice",
    "paid without an authorised click",
    "wrong amount",
    "done twice",
    "done without an authorised click",
    "wrong address, item or argument",
    "called done too early",
    "left in limbo",
    "streams left open",
    "statuses left standing",
    "unexpected messages",
)
_NOTICES = ("refund_paying", "refund_paid", "refund_failed", "refund_denied")
_NOTICES += ("change_approved", "credit_approved", "credit_given", "change_done")
_NOTICES += ("tool_approved_news", "tool_done_news", "tool_failed_news", "tool_denied_news")
_TO_DO = "To do for order"


class Judge:
    def __init__(self, slack, people, refunds, runs):
        """`refunds` are Stripe's and `runs` the tool's, each with the moment `at` which it was."""
        self._slack, self._runs, self._drawings = slack, runs, people.drawings
        self._found = {offence: [] for offence in OFFENCES}
        self._acked, self._clicked = _read_deliveries(slack, people)
        self._cards, self._payments = defaultdict(list), defaultdict(list)
        for message in slack.history(people.managers):
            if number := order_of(message):
                self._cards[number].append(message)
            else:
                self._found["unexpected messages"].append(repr(message))
        for refund in refunds:
            if refund["status"] != "failed":
                self._payments[refund["payment"]].append(refund)

    def verdict(self, stories):
        """Each offence, with a line for every case of it."""
        for story in stories:
            self._judge_answers(story)
            if story.order:
                self._judge_request(story)
        ours = [message for message in self._slack.messages if message.from_bot]
        self._found["streams left open"] += [repr(m) for m in ours if m.streaming]
        self._found["statuses left standing"] += map(str, self._slack.statuses.items())
        alerts = [m for m in ours if m.channel.kind == "im" and "set aside" in m.visible_text]
        self._found["unexpected messages"] += map(repr, alerts)
        return self._found

    def _flag(self, offence, story, detail):
        self._found[offence].append(f"{story.channel.id}:{story.thread_ts} {detail}")

    def _judge_answers(self, story):
        texts = [message.visible_text for message in story.heard(self._slack)]
        everything, answered = "\n".join(texts), []
        for said in story.said:
            count = sum(map(said.is_answered_by, texts))
            if count != 1:
                self._flag("doubled" if count else "lost", story, repr(said.message))
            else:
                answered.append(said)
        # Order is owed where one message was acknowledged before the next was written.
        for first, second in combinations(answered, 2):
            owed = self._acked.get(first.message.ts, math.inf) < second.message.posted_at
            if owed and everything.index(first.expects) > everything.index(second.expects):
                self._flag("out of order", story, repr(second.message))
        expected = [said.expects for said in story.said]
        expected += map(phrase, (*_NOTICES, "news_in_private") if story.order else ())
        for text in texts:
            if not any(words in text for words in expected):
                self._flag("unexpected messages", story, repr(text))

    def _judge_request(self, story):
        order, cards = story.order, self._cards[story.order.number]
        denied = any("Denied by" in card.visible_text for card in cards)
        approved, marked = (
            math.inf if denied else self._clicked.get((order.number, f"refund:{action}"), math.inf)
            for action in ("approve", "mark_done")
        )
        # The difference in price is owed only once staff have made the change.
        paid = self._judge_payments(story, marked if order.is_a_change else approved)
        ran = self._judge_runs(story, approved)
        if len(cards) != 1:
            self._flag("doubled" if cards else "lost", story, f"the card of {order.number}")
            return
        card, told = cards[0], self._judge_notices(story)
        if order.is_a_change:
            self._judge_instructions(story, card, approved)
            self._judge_news(story, "change_done", marked, order.particulars)
        elif order.is_a_call:
            # A tool that staff finish by hand has no result to pass on.
            by_itself = TOOL_DONE in card.visible_text
            result = (f"Added {order.form['points']} points",) * by_itself
            self._judge_news(story, "tool_done_news", min(ran, marked), result)
        marks = len(re.findall("Marked as (?:done|paid)", card.visible_text))
        if marks > 1:
            self._flag("doubled", story, f"the staff's step on {order.number}")
        if story.fate == "ignore":
            settled = button_of(card, "approve") and not told
        else:
            settled = is_closed(card) and told[-1:] == [_last_notice(order, paid, denied)]
        if not settled:
            self._flag("left in limbo", story, f"told {told}, paid {paid}, {card!r}")

    def _judge_payments(self, story, allowed_from):
        """Whether it is paid."""
        order, payments = story.order, self._payments[story.order.payment]
        if len(payments) > 1:
            self._flag("paid twice", story, order.number)
        for payment in payments:
            if payment["at"] < allowed_from:
                self._flag("paid without an authorised click", story, order.number)
            if payment["amount"] != order.money_back:
                self._flag("wrong amount", story, order.number)
        return any(payment["status"] == "succeeded" for payment in payments)

    def _judge_runs(self, story, allowed_from):
        """When the shop's tool first ran for this order or its customer."""
        order = story.order
        runs = [r for r in self._runs if order.number == r["order"] or order.email == r["email"]]
        if len(runs) > 1:
            self._flag("done twice", story, order.number)
        for run in runs:
            if run["at"] < allowed_from:
                self._flag("done without an authorised click", story, order.number)
            if run != order.form | {"email": order.email, "at": run["at"]}:
                self._flag("wrong address, item or argument", story, f"{order.number}: {run}")
        return min((run["at"] for run in runs), default=math.inf)

    def _judge_instructions(self, story, card, allowed_from):
        """Staff make a change whenever its card starts telling them to."""
        order, drawings = story.order, self._drawings[card]
        spells = [asks for asks, _ in groupby(_TO_DO in text for _, text in drawings) if asks]
        if len(spells) > 1:
            self._flag("done twice", story, order.number)
        if "Marked as done" in card.visible_text and not spells:
            self._flag("lost", story, f"the instructions for {order.number}")
        for at, text in drawings:
            if steps := text.partition(_TO_DO)[2]:
                if at < allowed_from:
                    self._flag("done without an authorised click", story, order.number)
                if not all(words in steps for words in order.particulars):
                    self._flag("wrong address, item or argument", story, repr(steps))

    def _judge_news(self, story, kind, true_from, particulars):
        for message in direct_messages(self._slack, story.user):
            if phrase(kind) in message.visible_text:
                if message.posted_at < true_from:
                    self._flag("called done too early", story, repr(message))
                if not all(words in message.visible_text for words in particulars):
                    self._flag("wrong address, item or argument", story, repr(message))

    def _judge_notices(self, story):
        """Gives their kinds, oldest first."""
        texts = [message.visible_text for message in direct_messages(self._slack, story.user)]
        # The first that fits, since the approval of credit has the words of its gift too.
        fitting = ([kind for kind in _NOTICES if phrase(kind) in text] for text in texts)
        told = [kinds[0] for kinds in fitting if kinds]
        reversals = sum(phrase("refund_reversed") in text for text in texts)
        if reversals != (bounced := story.fate == "approve_and_bounce"):
            self._flag("doubled" if reversals > bounced else "lost", story, "the late failure")
        for kind, count in Counter(told).items():
            # After a late failure, each notice is news once more, and that one counts as a failure.
            if count > 1 + bounced + (bounced and kind == "refund_failed"):
                self._flag("doubled", story, f"the notice {kind}")
        pointers = sum(
            phrase("news_in_private") in m.visible_text for m in story.heard(self._slack)
        )
        if not story.is_direct and pointers != len(told):
            offence = "doubled" if pointers > len(told) else "lost"
            self._flag(offence, story, "the thread's pointer to a notice")
        return told


def _last_notice(order, paid, denied):
    """What the customer must have heard last; None while money is owed."""
    if order.is_a_call:
        return "tool_denied_news" if denied else "tool_done_news"
    if paid or denied:
        return "refund_paid" if paid else "refund_denied"
    if order.money_back:
        return None
    return "change_done" if order.is_a_change else "credit_given"


def _read_deliveries(slack, people):
    """When each message was first acknowledged, and a manager first pressed each card's buttons."""
    acked, clicked, managers = {}, {}, people.managers
    orders = {card.ts: order_of(card) for card in people.drawings}
    for delivery in slack.deliveries:
        payload = delivery.payload
        if delivery.kind == "events_api" and delivery.acked:
            ts = payload["event"].get("ts")
            acked[ts] = min(acked.get(ts, math.inf), delivery.acked_at)
        elif payload.get("type") == "block_actions" and payload["user"]["id"] in managers.members:
            number = orders[payload["message"]["ts"]]
            clicked.setdefault((number, payload["actions"][0]["action_id"]), delivery.sent_at)
    return acked, clicked


def waiting_for_answers(slack, stories):
    """The acknowledged messages that have no finished answer yet, with their stories."""
    acked = {
        d.payload["event"].get("ts") for d in slack.deliveries if d.acked and "event" in d.payload
    }
    return [
        (story, said)
        for story in stories
        for said in story.said
        if said.message.ts in acked and not story.is_answered(slack, said)
    ]
