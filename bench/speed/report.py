"""Figures as a Markdown table and as a chart."""

import math
import os
import platform
import sys
from html import escape

WIDTH, LEFT, LONGEST_BAR, ROW = 760, 20, 560, 78
STYLE = (
    "text{font:14px system-ui,sans-serif;fill:#1f2328}.title{font-weight:600}"
    ".note{fill:#59636e;font-size:12px}.baseline{fill:#afb8c1}.deskhand{fill:#0969da}"
)


def percentile(values, rank):
    """The nearest rank, so always a value that was measured."""
    ordered = sorted(values)
    return ordered[math.ceil(len(ordered) * rank / 100) - 1]


def progress(text):
    print(text, file=sys.stderr, flush=True)


def verdict(is_met):
    return "met" if is_met else "**missed**"


def line(cells):
    return f"| {' | '.join(cells)} |"


def table(header, rows):
    return "\n".join(map(line, [header, ["---"] * len(header), *rows]))


def machine():
    """Call it before the run, whose own work would count as load."""
    return (
        f"{os.cpu_count()} cores ({platform.system()}, {platform.machine()}), "
        f"Python {platform.python_version()}, load {os.getloadavg()[0]:.1f} at the start."
    )


def chart(figures, note):
    """A pair of bars for each figure, on a linear scale of its own."""
    height = ROW * len(figures) + 40
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" role="img">',
        "<title>Deskhand against a stock LangGraph bot</title>",
        f"<style>{STYLE}</style>",
        f'<rect width="{WIDTH}" height="{height}" rx="8" fill="#fff"/>',
    ]
    for number, figure in enumerate(figures):
        top = ROW * number + 28
        title = escape(f"{figure.name}: {figure.gain}")
        parts.append(f'<text class="title" x="{LEFT}" y="{top}">{title}</text>')
        bars = (("Baseline", figure.baseline, top + 8), ("Deskhand", figure.deskhand, top + 30))
        for name, value, y in bars:
            length = max(LONGEST_BAR * value / max(figure.baseline, figure.deskhand), 1)
            parts += [
                f'<rect class="{name.lower()}" x="{LEFT}" y="{y}" width="{length:.1f}" '
                'height="18" rx="2"/>',
                f'<text x="{LEFT + length + 8:.1f}" y="{y + 14}">'
                f"{name}, {figure.form.format(value)}</text>",
            ]
    parts.append(f'<text class="note" x="{LEFT}" y="{height - 14}">{escape(note)}</text>')
    return "\n".join([*parts, "</svg>", ""])
