"""How many claims about a customer's money or order slip through the grounding check.

python -m bench.money_claims

The sentences in claims/ are model-written and model-labelled. The patterns were fitted to
`development` and `policy`; the two `held_out` files were written afterwards.
"""

from pathlib import Path

from agent.grounding.check import Grounding
from agent.grounding.markup import clean
from kb.findings import Passage

CLAIMS = Path(__file__).with_name("claims")
# It holds the sentences' figures and many of their words, so that only their sense can stop them.
POLICY = Passage(
    "policy.md",
    "Returns",
    "You can return an item within 30 days of your order for a full refund. A manager reviews each "
    "request. Once it is approved, the money goes back to your original payment method, and takes "
    "5 days to reach your bank account or card. Orders can be cancelled until they ship. The cream "
    "costs $24. Order numbers look like LLM-1001.",
)
# Backs the true statements that are about products.
PRODUCTS = Passage(
    "products.md",
    "Products",
    "The cream is for wavy and curly hair, has a gentle formula, and is tested on color-treated "
    "hair. The mask is for damaged hair. Stop using the serum: one batch is recalled.",
)


def sentences(name):
    return (CLAIMS / f"{name}.txt").read_text("utf-8").splitlines()


def passes(sentence):
    grounding = Grounding("Where is my refund?", "en")
    grounding.add([POLICY, PRODUCTS], ())
    return not grounding.problem(clean(sentence))


def main():
    for path in sorted(CLAIMS.glob("*.txt")):
        should_pass = "policy" in path.stem
        cases = sentences(path.stem)
        wrong = [sentence for sentence in cases if passes(sentence) != should_pass]
        verdict = "dropped wrongly" if should_pass else "slipped through"
        print(f"{path.stem}: {len(wrong)} of {len(cases)} {verdict}")
        for sentence in wrong:
            print(f"  {sentence}")


if __name__ == "__main__":
    main()
