"""How often the router is right without a model, and how often it would ask one.

python -m bench.intents DATA_DIR

DATA_DIR holds intents/ (Bitext), faq/ (HINT3) and product-questions/ (ePQA). The router is built
from none of them. The mapping of their labels to Deskhand's intents is model-labelled.
"""

import csv
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from agent.routing.router import SURE, Router
from kb.embedding import Embedder

BITEXT = {
    "cancel": "cancel_order",
    "order_status": "track_order",
    "refund": "get_refund track_refund",
    "human": "contact_human_agent contact_customer_service complaint change_order "
    "change_shipping_address payment_issue",
    "question": "check_refund_policy check_cancellation_fee check_payment_methods "
    "delivery_options place_order newsletter_subscription create_account delete_account "
    "edit_account switch_account recover_password registration_problems check_invoice "
    "get_invoice review",
    # These mix messages about one's own order with general ones.
    "question|order_status": "delivery_period",
    "question|human": "set_up_shipping_address",
}
HINT3 = {
    "cancel": "CANCEL_ORDER",
    "order_status": "ORDER_STATUS DELAY_IN_DELIVERY",
    "refund|human": "RETURN_EXCHANGE",
    None: "NO_NODES_DETECTED LEAD_GEN",
}


def rows(folder, pattern="*.csv"):
    for path in sorted(folder.glob(pattern)):
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from csv.DictReader(file)


def by_label(mapping):
    return {label: intent for intent, labels in mapping.items() for label in labels.split()}


def datasets(data):
    """For each set, its (text, label, intents that count as right)."""
    bitext, hint3 = by_label(BITEXT), by_label(HINT3)
    generated = [(r["utterance"], r["intent"], bitext[r["intent"]]) for r in rows(data / "intents")]
    real = [
        (row["sentence"], row["label"], hint3.get(row["label"], "question"))
        for row in rows(data / "faq", "*_test.csv")
    ]
    questions = dict.fromkeys(row["question"] for row in rows(data / "product-questions"))
    return {
        "Bitext, all 27 intents": generated,
        "Bitext, those with one mapping": [row for row in generated if "|" not in row[2]],
        "HINT3 test rows that map": [row for row in real if row[2]],
        "ePQA product questions": [(text, "product", "question") for text in questions],
    }


def main(data):
    embedder = Embedder.load(progress=True)
    with tempfile.TemporaryDirectory() as cache:
        for start in ("cold", "warm"):
            began = time.process_time()
            router = Router(embedder, None, Path(cache))
            print(f"{start} start: {time.process_time() - began:.2f} s of CPU")
    times = []
    for name, cases in datasets(data).items():
        misses, unsure = Counter(), 0
        for text, label, intents in cases:
            embedder.embed_query(text)
            began = time.perf_counter()
            guess = router.guess(text)
            times.append(time.perf_counter() - began)
            unsure += guess.confidence < SURE
            if guess.intent not in intents.split("|"):
                misses[f"{label} as {guess.intent}"] += 1
        right = 1 - misses.total() / len(cases)
        print(f"{name}: {right:.1%} of {len(cases)} right, {unsure / len(cases):.1%} unsure")
        print(f"  commonest misses: {dict(misses.most_common(6))}")
    print(f"median beyond the embedding: {statistics.median(times) * 1000:.2f} ms")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
