from collections import Counter

from bench.escalation import measure, open_shop


async def test_messages_go_through_the_graph_with_the_shops_own_guidance(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "shipping.md").write_text("# Shipping\n\nShipping costs $5.\n")
    (tmp_path / "guidance.md").write_text("Hand over job applications.")
    cases = [
        {"label": "guidance", "text": "Do you need any staff for the summer?"},
        {"label": "guidance", "text": "We'd like to stock your range"},
        {"label": "other", "text": "How much is shipping?"},
        {"label": "other", "text": "My lawyer will be in touch"},
    ]
    async with open_shop(tmp_path) as rehearsal:
        counts = Counter(
            [(line.strip(), held) async for line, held, _ in measure(rehearsal, cases)]
        )
    for line in ("guidance", "not urgent, escalated"):
        assert counts[line, True] == counts[line, False] == 1
