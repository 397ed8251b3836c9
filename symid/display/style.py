"""Colours and line styles. The colours are Okabe and Ito's, which stay apart under colour blindness."""

from typing import Literal, NamedTuple

from symid.model.verdicts import Status

BLUE, GREEN, ORANGE, PURPLE, RED, SKY = "#0072B2", "#009E73", "#D08A00", "#B5608F", "#D55E00", "#56B4E9"
INK, GREY, FAINT, SHADE, WHITE = "#222222", "#808080", "#C4C4C4", "#E4E4E4", "#FFFFFF"


class Stroke(NamedTuple):
    colour: str = INK
    dash: Literal["solid", "dashed", "dotted"] = "solid"
    width: float = 1.2
    double: bool = False


STATUS_STYLES = {
    Status.RATIONAL: Stroke(BLUE, width=1.7),
    Status.SIGN: Stroke(GREEN, "dashed", 1.5),
    Status.FINITE: Stroke(ORANGE, width=1.0, double=True),
    Status.LOCAL: Stroke(PURPLE, "dashed", 1.0, double=True),
    Status.UNIDENTIFIABLE: Stroke(RED, "dotted", 2.2),
}
