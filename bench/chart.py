"""The headline chart: Riddle's time beside the fastest peer's, as SVG."""

from formatting import Comparison
from timing import (
    PEER_TIMEOUT_SECONDS,
)

WIDTH, LEFT, MAX_BAR_WIDTH, TOP, ROW = 760, 90, 480, 64, 44


def draw_bar(y: int, seconds: float, max_seconds: float, color: str, label: str) -> str:
    width = max(1.5, MAX_BAR_WIDTH * seconds / max_seconds)
    return (
        f'<rect x="{LEFT}" y="{y}" width="{width:.1f}" height="15" fill="{color}"/>'
        f'<text x="{LEFT + width + 6:.1f}" y="{y + 12}" fill="{color}">{label}</text>'
    )


def draw_chart(count: int, comparisons: dict[str, Comparison]) -> str:
    max_seconds = max(comparison.peer for comparison in comparisons.values())
    height = TOP + ROW * len(comparisons)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" '
        'font-family="sans-serif" font-size="13" fill="#24292f">',
        f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>',
        f'<text x="16" y="26" font-size="16" font-weight="bold">Searching 128 MB for up to '
        f"{count:,} entries</text>",
        '<text x="16" y="46" fill="#57606a">Whole process, one thread. The fastest of GNU grep, '
        "ripgrep, ugrep and Hyperscan. Shorter is better.</text>",
    ]
    for index, (name, comparison) in enumerate(comparisons.items()):
        y = TOP + ROW * index
        timed_out = comparison.peer >= PEER_TIMEOUT_SECONDS
        peer = (
            "all stopped at 60 s"
            if timed_out
            else f"{comparison.peer_name} {comparison.peer:.1f} s"
        )
        riddle_result = f"Riddle {comparison.riddle:.3f} s, {comparison.speed_up:,.0f}x as fast"
        parts += [
            f'<text x="{LEFT - 10}" y="{y + 21}" text-anchor="end">{name}</text>',
            draw_bar(y, comparison.peer, max_seconds, "#6e7781", peer),
            draw_bar(y + 17, comparison.riddle, max_seconds, "#0550ae", riddle_result),
        ]
    return "\n".join([*parts, "</svg>\n"])
