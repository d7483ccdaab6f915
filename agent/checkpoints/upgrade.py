"""Opens conversations that were stored in an earlier format."""

from typing import Any

from agent.state import Customer, Flow, Outcome, State, Utterance, blank_customer, blank_flow


def from_format_2(customer: Customer) -> Customer:
    """Format 2's flows had fewer slots, and another name for an address change."""
    flows = [blank_flow(f["id"], f["kind"], f["order"]) | f for f in customer["flows"]]
    for flow in flows:
        if str(flow["kind"]) == "address_change":
            flow["kind"] = "change_address"
    upgraded = blank_customer() | customer
    upgraded["flows"] = flows
    return upgraded


def from_format_1(memory: dict[str, Any], outcome: Outcome | None) -> State:
    """Format 1's whole state was one `memory` value."""
    people = memory["people"]
    # Format 1 did not record who asked. With one person in the conversation, it was they.
    asker = next(iter(people)) if len(people) == 1 else ""
    return State(
        epoch=memory["epoch"],
        language=memory["language"],
        messages=[
            utterance
            for question, answer in memory["history"]
            for utterance in (
                Utterance(user=asker, by="customer", text=question, private=False),
                Utterance(user=asker, by="model", text=answer, private=False),
            )
        ],
        customers={
            user: _customer(person, outcome["buttons"] if outcome and user == asker else [])
            for user, person in people.items()
        },
        focus=memory["focus"],
        asked=[*memory["asked"], *(p["question"] for p in people.values() if p["question"])],
        memory=None,
    )


def _customer(person: dict[str, Any], buttons: list[Any]) -> Customer:
    # The last errand was the one under way, and a withdrawal now needs no flow.
    errands = [errand for errand in reversed(person["errands"]) if errand["kind"] != "withdraw"]
    flows = [_flow(errand) for errand in errands]
    asking = "offer" if person["offered"] else "product" if person["choices"] else ""
    customer = blank_customer()
    customer |= {
        "flows": flows,
        "orders": [person["order"]] if person["order"] else [],
        "unproved": [flow["order"] for flow in flows if flow["order"] not in ("", person["order"])],
        "details": "\n".join(errand["proof"] for errand in errands).strip(),
        "email": person["email"],
        "order": person["order"],
        "request": person["order"] if person["request"] else "",
        "in_orders": bool(flows or person["request"]),
        "photos": person["photos"],
        "asking": asking or (errands[0]["awaiting"] if errands else ""),
        "buttons": buttons,
        "offered": person["offered"],
        "misses": person["misses"],
    }
    return customer


def _flow(errand: dict[str, Any]) -> Flow:
    items = errand["lines"]
    if errand["counting"]:
        items = {**(items or {}), errand["counting"]: 0}
    # The reason came after the summary, and now comes before it.
    lacks_reason = errand["awaiting"] == "confirm" and not errand["reason"]
    flow = blank_flow(errand["id"], errand["kind"], errand["order"])
    flow |= {
        "step": "reason" if lacks_reason else errand["awaiting"],
        "items": items,
        "said": errand["said"],
        "claim": errand["claim"],
        "reason": errand["reason"],
        "shown": errand.get("shown", "") if errand["awaiting"] in ("confirm", "reason") else "",
        "shown_at": errand.get("shown_at", 0),
    }
    return flow
