"""Rock presets: typical values, not measurements. Shore hardness and RQD are assumed."""

PROPERTIES = ("ucs_mpa", "bts_mpa", "e_gpa", "shore", "rqd", "cai")

ROCKS = {
    name: dict(zip(PROPERTIES, values, strict=True))
    for name, values in {
        "shale": (40, 4, 12, 25, 55, 1.0),
        "schist": (70, 7, 30, 50, 60, 3.0),
        "sandstone": (80, 8, 20, 42, 75, 3.0),
        "limestone": (90, 8, 45, 48, 80, 1.0),
        "marble": (100, 8, 60, 45, 85, 1.2),
        "andesite": (150, 12, 50, 62, 70, 3.0),
        "gneiss": (150, 12, 60, 75, 80, 4.0),
        "granite": (180, 12, 50, 88, 90, 4.5),
        "basalt": (200, 15, 70, 72, 75, 2.8),
        "quartzite": (220, 15, 70, 90, 80, 4.5),
    }.items()
}


def rock_key(rock: str) -> str:
    """A rock's name without its case and stray marks: `SANDSTONE.` is `sandstone`."""
    return rock.casefold().strip(" \t\xa0.,;:'\"")
