"""Transcripts and the table of results."""

from statistics import mean

from bench.play.judge import describe, judge


def verdict_of(played):
    verdict = judge(played.scenario.requests, played.ledger)
    if played.error:
        verdict.faults.insert(0, f"not played to its end: {played.error}")
    return verdict


def transcript(played):
    """Markdown, with all that a reader needs to judge the conversation."""
    scenario = played.scenario
    wanted = [wish.model_dump_json(exclude_defaults=True) for wish in scenario.requests]
    sections = {
        "The customer's brief": [
            scenario.brief,
            f"Place: {scenario.place}. E-mail on the Slack profile: {scenario.email or 'none'}.",
        ],
        "Conversation": [*map(_marked, played.lines), f"({played.error or played.ending})"],
        "Cards and hand-offs in the managers channel": played.cards,
        "Sent after the manager's approval": [*map(_marked, played.afterwards)],
        "Ledger": [*map(describe, played.ledger)],
        "Expected outcome": [scenario.outcome, *wanted] if scenario.outcome else wanted,
        "Faults that code found": verdict_of(played).faults,
    }
    parts = (f"## {title}\n\n" + "\n\n".join(body or ["None."]) for title, body in sections.items())
    return f"# {scenario.id}\n\n" + "\n\n".join(parts) + "\n"


def print_results(results):
    verdicts = [verdict_of(played) for played in results]
    counts = [_counts(played) for played in results]
    print("id", "ledger", *counts[0], sep="\t")
    for played, verdict, row in zip(results, verdicts, counts, strict=True):
        print(played.scenario.id, "right" if verdict.right else "WRONG", *row.values(), sep="\t")
        for note in [*verdict.faults, *(f"withdrawn: {describe(e)}" for e in verdict.withdrawn)]:
            print(f"    {note}")
    print(f"\nRight in the ledger: {sum(v.right for v in verdicts)} of {len(results)}")
    print(f"Unwanted requests: {sum(len(v.unwanted) for v in verdicts)}")
    print(f"Withdrawn requests: {sum(len(v.withdrawn) for v in verdicts)}")
    # After a failed call the desk answers without a model, which is not what is being measured.
    failed = sum(not call.ok for played in results for call in played.calls)
    print(f"Failed shop model calls: {failed}")
    finished = [row for row, verdict in zip(counts, verdicts, strict=True) if verdict.right]
    for title, rows in (("a conversation", counts), ("one that ended right", finished)):
        if rows:
            means = (f"{mean(row[name] for row in rows):,.1f} {name}" for name in rows[0])
            print(f"Mean for {title}: {', '.join(means)}")
    print("Cached input tokens count a tenth.")


def _counts(played):
    return {
        "customer messages": played.typed,
        "clicks": played.clicks,
        "shop model calls": len(played.calls),
        "calls for buttons": sum(call.by_button for call in played.calls),
        "input tokens": round(sum(call.charged for call in played.calls)),
    }


def _marked(line):
    return f"**{line.who}, {'PUBLIC' if line.public else 'private'}:** {line.text}"
