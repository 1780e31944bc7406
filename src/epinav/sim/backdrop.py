"""Ray-cast everything that is not a gate."""

import math

from epinav.core.geometry import Array
from epinav.jit import inline, jit
from epinav.sim.scenery import TEXTURE_SIZE, Scenery

Colour = tuple[float, float, float]

FOG_COLOUR = (0.78, 0.79, 0.81)
_SKYLINE_DISTANCE_M = 90.0
_LINE_SPACING_M = 17.0


@inline
def mix(a: Colour, b: Colour, share: float) -> Colour:
    return a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share, a[2] + (b[2] - a[2]) * share


@inline
def scaled(colour: Colour, gain: float) -> Colour:
    return colour[0] * gain, colour[1] * gain, colour[2] * gain


@inline
def triple(values: Array) -> Colour:
    return values[0], values[1], values[2]


@inline
def fogged(colour: Colour, optical_depth: float) -> Colour:
    """Beer's law, with a rational stand-in for the exponential."""
    transmitted = 1.0 / (1.0 + optical_depth * (1.0 + optical_depth * (0.5 + optical_depth / 6.0)))
    return mix(FOG_COLOUR, colour, transmitted)


@inline
def _unit(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@inline
def _noise(texture: Array, u: float, v: float) -> float:
    column, row = math.floor(u), math.floor(v)
    across, down = u - column, v - row
    last = TEXTURE_SIZE - 1
    left, right, top, bottom = column & last, (column + 1) & last, row & last, (row + 1) & last
    upper = texture[top, left] + (texture[top, right] - texture[top, left]) * across
    lower = texture[bottom, left] + (texture[bottom, right] - texture[bottom, left]) * across
    return upper + (lower - upper) * down  # type: ignore[no-any-return]


@jit
def paint_backdrop(image: Array, position_m: Array, R_world_camera: Array, focal_px: float, look: Scenery) -> None:
    """Fill a (height, width, 3) image with ground, skyline and sky."""
    height, width = image.shape[:2]
    texture, (shift_u, shift_v) = look.texture, look.texture_offset
    grass, soil, trees = triple(look.grass), triple(look.soil), triple(look.trees)
    zenith, horizon, sun = triple(look.zenith), triple(look.horizon), triple(look.sun_direction)
    stripe_x, stripe_y = look.stripe_direction
    east_m, north_m, altitude_m = position_m[0], position_m[1], max(position_m[2], 0.02)
    forward, left, up = (
        triple(R_world_camera[:, 0]),
        triple(R_world_camera[:, 1]),
        triple(R_world_camera[:, 2]),
    )
    for row in range(height):
        v = (height / 2 - row - 0.5) / focal_px
        for column in range(width):
            u = (width / 2 - column - 0.5) / focal_px
            scale = 1.0 / math.sqrt(1.0 + u * u + v * v)
            x = (forward[0] + u * left[0] + v * up[0]) * scale
            y = (forward[1] + u * left[1] + v * up[1]) * scale
            z = (forward[2] + u * left[2] + v * up[2]) * scale
            ground_share = _unit(0.5 - z * focal_px)
            colour = FOG_COLOUR
            if ground_share < 1.0:
                colour = _sky(texture, x, y, z, shift_u, zenith, horizon, sun, look.cloud_cover)
                if z < 1.8 * look.tree_height:
                    around = math.atan2(y, x) * (TEXTURE_SIZE / math.pi)
                    crown = look.tree_height * (0.8 + 0.3 * _noise(texture, 2 * around, shift_v))
                    foliage = scaled(trees, 1.0 + 0.25 * _noise(texture, 4 * around, 400 * z + shift_u))
                    colour = mix(colour, foliage, _unit(0.5 + (crown - z) * focal_px))
                colour = fogged(colour, look.fog_per_m * _SKYLINE_DISTANCE_M / (1.0 + 4.0 * abs(z)))
            if ground_share > 0.0:
                distance_m = altitude_m / max(-z, 0.004)
                ground_x, ground_y = east_m + distance_m * x, north_m + distance_m * y
                along_m = ground_x * stripe_x + ground_y * stripe_y + shift_u
                across_m = ground_y * stripe_x - ground_x * stripe_y + shift_v
                footprint_m = distance_m * distance_m / (altitude_m * focal_px)
                turf = _ground(texture, along_m, across_m, footprint_m, grass, soil)
                turf = fogged(turf, look.fog_per_m * min(distance_m, _SKYLINE_DISTANCE_M))
                colour = mix(colour, turf, ground_share)
            image[row, column, 0], image[row, column, 1], image[row, column, 2] = colour


@inline
def _sky(
    texture: Array,
    x: float,
    y: float,
    z: float,
    shift: float,
    zenith: Colour,
    horizon: Colour,
    sun: Colour,
    cloud_cover: float,
) -> Colour:
    reach = 22.0 / (abs(z) + 0.2)
    cloud = _unit(0.45 * (_noise(texture, x * reach + shift, y * reach) + cloud_cover))
    colour = mix(mix(horizon, zenith, _unit(1.6 * z)), (0.88, 0.87, 0.90), 0.8 * cloud)
    from_sun = 1.0 - (x * sun[0] + y * sun[1] + z * sun[2])
    return mix(colour, (1.1, 1.08, 1.0), 1.0 / (1.0 + 120.0 * from_sun))


@inline
def _ground(texture: Array, along_m: float, across_m: float, footprint_m: float, grass: Colour, soil: Colour) -> Colour:
    # Detail fades as a pixel covers more ground, which stands in for filtering it.
    sharpness = 1.0 / (1.0 + footprint_m)
    patches = _noise(texture, 2.0 * along_m, 2.0 * across_m)
    blades = _noise(texture, 23.0 * across_m, 23.0 * along_m)
    mown = 0.06 if math.floor(along_m / 3.0) & 1 else -0.06
    colour = mix(grass, soil, _unit(0.5 * patches * sharpness))
    colour = scaled(colour, 1.0 + sharpness * (mown + 0.07 * blades * sharpness))
    lanes = across_m / _LINE_SPACING_M
    to_line_m = abs(lanes - math.floor(lanes) - 0.5) * _LINE_SPACING_M
    blur_m = 0.08 + 0.4 * footprint_m
    return mix(colour, (0.85, 0.87, 0.80), _unit(1.0 - to_line_m / blur_m) * 0.08 / blur_m)
