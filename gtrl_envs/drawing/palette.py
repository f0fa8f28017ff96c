"""Colours. The hues are Okabe and Ito's, which stay apart under colour blindness."""

Colour = tuple[int, int, int]

BLUE: Colour = (0, 114, 178)
VERMILION: Colour = (213, 94, 0)
GREEN: Colour = (0, 158, 115)
ORANGE: Colour = (230, 159, 0)
PURPLE: Colour = (204, 121, 167)
SKY: Colour = (86, 180, 233)
YELLOW: Colour = (240, 228, 66)

PAPER: Colour = (250, 249, 246)
WHITE: Colour = (255, 255, 255)
FAINT: Colour = (230, 229, 224)
STONE: Colour = (176, 180, 186)
MUTED: Colour = (112, 118, 128)
INK: Colour = (36, 41, 48)

#: For series that need telling apart, in order of use.
SERIES = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, INK, STONE)


def mix(first: Colour, second: Colour, share: float) -> Colour:
    """`first`, with this share of `second`."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(first, second, strict=True))
    return red, green, blue
