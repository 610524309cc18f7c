"""Formats times, ratios and Markdown tables."""

from dataclasses import dataclass

from timing import Timing


@dataclass(frozen=True)
class Comparison:
    """The seconds of Riddle and of its fastest peer."""

    riddle: float
    peer: float
    peer_name: str

    @property
    def speed_up(self) -> float:
        return self.peer / self.riddle


def format_milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.{1 if seconds < 0.1 else 0}f}"


def format_ratio(ratio: float) -> str:
    return f"{ratio:,.{2 if ratio < 2 else 1 if ratio < 20 else 0}f}x"


def format_comparison_row(label: str, riddle: Timing, peer_name: str, peer: Timing) -> list[str]:
    """Returns four cells: the label, Riddle's time, the peer's time and name, and the speed-up."""
    bound = "over " if peer.output is None else ""
    return [
        label,
        format_milliseconds(riddle.seconds),
        f"{format_milliseconds(peer.seconds)} {peer_name}",
        f"{bound}**{format_ratio(peer.seconds / riddle.seconds)}**",
    ]


def format_table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
