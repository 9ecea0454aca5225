"""A section through the raise as an RGB array, drawn with NumPy alone."""

import zlib

import numpy as np
from numpy.typing import NDArray

from mpcsim.env.fleet import Fleet
from mpcsim.errors import InputError
from mpcsim.scenario.rocks import rock_key

_ROCK_COLOURS = {
    "shale": (128, 136, 128),
    "schist": (143, 174, 139),
    "sandstone": (226, 196, 132),
    "limestone": (176, 204, 220),
    "marble": (226, 222, 232),
    "andesite": (168, 140, 176),
    "gneiss": (190, 156, 128),
    "granite": (224, 150, 150),
    "basalt": (96, 104, 124),
    "quartzite": (240, 228, 170),
}
_HEIGHT, _WIDTH, _COLLAR, _FLOOR, _AXIS = 480, 320, 48, 448, 128
_SKY, _VOID, _STEEL, _RIG = (236, 242, 248), (28, 28, 34), (70, 74, 82), (240, 170, 30)
_GOOD, _BAD = (40, 150, 110), (214, 50, 50)


def rock_colour(rock: str) -> tuple[int, ...]:
    """One colour for a rock's name, in every picture."""
    name = rock_key(rock)
    return _ROCK_COLOURS.get(name) or tuple(120 + byte // 2 for byte in zlib.crc32(name.encode()).to_bytes(4)[:3])


def check_render_mode(mode: str | None) -> str | None:
    if mode not in (None, "rgb_array"):
        raise InputError(f"render_mode is {mode!r}. It should be 'rgb_array' or None.")
    return mode


def draw(fleet: Fleet, index: int) -> NDArray[np.uint8]:
    """Layers, string, reamer and shaft; on the right, gauges of speed, force, torque and wear."""
    c, s = fleet.c, fleet.states[index]

    def row(depth_m: float) -> int:
        return _COLLAR + round(float((_FLOOR - _COLLAR) * (depth_m - c.top_m) / c.length_m))

    image = np.full((_HEIGHT, _WIDTH, 3), _SKY, np.uint8)
    for layer in fleet.scenario.geology:
        image[row(layer.from_m) : row(layer.to_m), : 2 * _AXIS] = rock_colour(layer.rock)
        image[row(layer.from_m), : 2 * _AXIS] = _STEEL
    face = row(c.bottom_m - s["reamed_m"])
    image[_FLOOR:, : 2 * _AXIS] = image[face:, _AXIS - 36 : _AXIS + 36] = _VOID
    image[_COLLAR:face, _AXIS - 3 : _AXIS + 3] = _STEEL
    image[_COLLAR - 32 : _COLLAR, _AXIS - 18 : _AXIS + 18] = _RIG
    image[face + 4 : face + 14, _AXIS - 35 : _AXIS + 35] = _BAD if s["bouncing"] or s["stalled"] else _RIG
    for left in range(_AXIS - 34, _AXIS + 34, 9):
        image[face : face + 4, left : left + 5] = _SKY

    gauges = (
        s["speed_rpm"] / c.speed_limit_rpm,
        s["force_kn"] / c.force_limit_kn,
        s["torque_knm"] / c.torque_limit_knm,
        s["wear"],
    )
    for i, share in enumerate(gauges):
        columns = slice(2 * _AXIS + 6 + 14 * i, 2 * _AXIS + 16 + 14 * i)
        image[_COLLAR:_FLOOR, columns] = 210
        image[_FLOOR - round((_FLOOR - _COLLAR) * min(share, 1)) : _FLOOR, columns] = _GOOD if share < 1 else _BAD
    return image
