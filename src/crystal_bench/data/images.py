"""Bring pictures to upright 8-bit RGB, which is what every model's processor expects."""

import base64
import io
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from crystal_bench.errors import InputError

_PNG_MARK = b"\x89PNG"
_KEPT_FORMATS = ("PNG", "JPEG")


def image_bytes(value: Any, folder: Path | None = None) -> bytes | None:
    """Return a picture's stored bytes, from a path, from bytes, from a `datasets` cell or from a PIL image."""
    if isinstance(value, dict):
        value = value.get("bytes") or value.get("path")
    if isinstance(value, Image.Image):
        return _png(_to_rgb(value))
    if not value or isinstance(value, bytes):
        return value or None
    if not isinstance(value, str):
        raise InputError(f"its image is a {type(value).__name__}. Give one file name for each row.")
    # Spreadsheets made on Windows spell paths with backslashes.
    path = (folder or Path()) / value.strip().replace("\\", "/")
    try:
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise InputError(
            f"its image {str(path)[:200]!r} cannot be read. Check the name, and the image folder."
        ) from error


def normalised(stored: bytes) -> bytes:
    """Return an upright RGB PNG or JPEG. One that already is keeps its bytes."""
    image = _open(stored)
    upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    if image.format in _KEPT_FORMATS and image.mode == "RGB" and upright and not image.has_transparency_data:
        return stored
    return _png(_to_rgb(image))


def file_suffix(normal: bytes) -> str:
    return "png" if normal.startswith(_PNG_MARK) else "jpeg"


def open_rgb(stored: bytes) -> Image.Image:
    return _to_rgb(_open(stored))


def _open(stored: bytes) -> Image.Image:
    try:
        image = Image.open(io.BytesIO(stored))
        image.load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = "unknown format" if isinstance(error, UnidentifiedImageError) else error
        raise InputError(f"its image is damaged or is no picture ({cause}). Save it as PNG or JPEG.") from error
    return image


def _to_rgb(image: Image.Image) -> Image.Image:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        # Pillow's own conversion clips at 255, which turns a 16-bit picture white.
        levels = np.asarray(image, dtype=np.float64)
        white = 65_535 if image.mode.startswith("I;16") or levels.max() > 255 else 255 if levels.max() > 1 else 1
        image = Image.fromarray(np.clip(levels * 255 / white, 0, 255).round().astype(np.uint8))
    if image.has_transparency_data:
        # Dropping the alpha channel would put black lines on a black ground.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def _png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", icc_profile=None)
    return buffer.getvalue()


def data_url(stored: bytes, longest_edge: int | None = None) -> str:
    """Return the picture as a URL that needs no server, shrunk if it is larger than `longest_edge`."""
    if longest_edge and max((image := open_rgb(stored)).size) > longest_edge:
        stored = _png(ImageOps.contain(image, (longest_edge, longest_edge)))
    stored = normalised(stored)
    return f"data:image/{file_suffix(stored)};base64,{base64.b64encode(stored).decode()}"
