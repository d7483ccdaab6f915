"""The verdict, from what the stand-ins received and nothing else."""

import math
import re
from collections import Counter, defaultdict
from itertools import combinations

from bench.chaos.people import button_of, is_closed
from bench.chaos.story import direct_messages, phrase

OFFENCES = (
    "lost",
    "doubled",
    "out of order",
    "paid twice",
    "paid without an authorised click",
    "wrong amount",
    "left in limbo",
    "streams left open",
    "statuses left standing",
    "unexpected messages",
)
_NOTICES = ("refund_paying", "refund_paid", "refund_failed", "refund_denied")
_NOTICES += ("change_approved", "credit_approved", "credit_given")
_REQUEST = re.compile(r"request for (CH-\d+)")


class Judge:
    def __init__(self, slack, managers, refunds):
        """`refunds` are Stripe's, each with the moment `at` which it was made."""
        self._slack = slack
        self._found = {offence: [] for offence in OFFENCES}
        self._acked, self._clicked = _read_deliveries(slack, managers)
        self._cards, self._payments = defaultdict(list), defaultdict(list)
        for message in slack.history(managers):
            if number := _REQUEST.search(message.text):
                self._cards[number[1]].append(message)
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
                self._judge_refund(story)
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

    def _judge_refund(self, story):
        order, cards = story.order, self._cards[story.order.number]
        payments = self._payments[order.payment]
        if len(payments) > 1:
            self._flag("paid twice", story, order.number)
        denied = any("Denied by" in card.visible_text for card in cards)
        # The difference in price is owed only once staff have made the change.
        needed = "refund:mark_done" if order.is_a_change else "refund:approve"
        for payment in payments:
            if denied or payment["at"] < self._clicked.get((order.number, needed), math.inf):
                self._flag("paid without an authorised click", story, order.number)
            if payment["amount"] != order.money_back:
                self._flag("wrong amount", story, order.number)
        if len(cards) != 1:
            self._flag("doubled" if cards else "lost", story, f"the card of {order.number}")
            return
        told = self._judge_notices(story)
        paid = any(payment["status"] == "succeeded" for payment in payments)
        marks = len(re.findall("Marked as (?:done|paid)", cards[0].visible_text))
        if marks > 1:
            self._flag("doubled", story, f"the staff's step on {order.number}")
        if story.fate == "ignore":
            settled = button_of(cards[0], "approve") and not told
        else:
            ending = ["refund_paid"] if paid else ["refund_denied"] if denied else None
            if marks and not order.money_back:
                ending = ["credit_given"]
            settled = is_closed(cards[0]) and told[-1:] == ending
        if not settled:
            self._flag("left in limbo", story, f"told {told}, paid {paid}, {cards[0]!r}")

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


def _read_deliveries(slack, managers):
    """When each message was first acknowledged, and a manager first pressed each card's buttons."""
    acked, clicked = {}, {}
    for delivery in slack.deliveries:
        payload = delivery.payload
        if delivery.kind == "events_api" and delivery.acked:
            ts = payload["event"].get("ts")
            acked[ts] = min(acked.get(ts, math.inf), delivery.acked_at)
        elif payload.get("type") == "block_actions" and payload["user"]["id"] in managers.members:
            number = _REQUEST.search(payload["message"]["text"])[1]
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
