"""Read pictures and PDF files, and bring each page to upright 8-bit RGB, as every model's processor expects."""

import base64
import io
import logging
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError

from crystal_bench.errors import InputError
from crystal_bench.records import Question

logger = logging.getLogger(__name__)

MAX_PICTURES = 20
MAX_PIXELS = 52_000_000

_PNG_MARK = b"\x89PNG"
_PDF_MARK = b"%PDF-"
_KEPT_FORMATS = ("PNG", "JPEG")
_PDF_SCALE = 150 / 72
_LONGEST_PDF_EDGE = 2_500
_IS_A_THUMBNAIL = 1
# PDFium is not thread-safe.
_pdfium_lock = threading.Lock()


def read_pictures(cells: Iterable[Any], folder: Path | None = None) -> list[bytes]:
    return [stored for cell in cells if (stored := image_bytes(cell, folder))]


def image_bytes(value: Any, folder: Path | None = None) -> bytes | None:
    """Return a picture's stored bytes, from a path, from bytes, from a `datasets` cell or from a PIL image."""
    if isinstance(value, dict):
        value = value.get("bytes") or value.get("path")
    if isinstance(value, Image.Image):
        return _png(_to_rgb(value))
    if value is None or isinstance(value, bytes):
        return value or None
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"its image is a {type(value).__name__}. Give file names, each on its own line.")
    # Spreadsheets made on Windows spell paths with backslashes.
    path = (folder or Path()) / str(value).strip().replace("\\", "/")
    try:
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise InputError(
            f"its image {str(path)[:200]!r} cannot be read. Check the name, and the image folder."
        ) from error


def question_pages(question: Question) -> list[bytes]:
    try:
        return pages(question.pictures() if question.pictures else [])
    except InputError as error:
        raise InputError(f"Reference {question.id}: {error}") from error


def pages(files: Iterable[bytes]) -> list[bytes]:
    """Return every page of the files as an upright RGB PNG or JPEG. A picture that already is one keeps its bytes."""
    found: list[bytes] = []
    for stored in files:
        room = MAX_PICTURES + 1 - len(found)
        found += _pdf_pages(stored, room) if stored.startswith(_PDF_MARK) else islice(_picture_pages(stored), room)
        if len(found) > MAX_PICTURES:
            raise InputError(
                f"it has more than {MAX_PICTURES} pictures and pages, which is the limit. Keep only those it needs."
            )
    return found


def _picture_pages(stored: bytes) -> Iterator[bytes]:
    image = _open(stored)
    if image.format == "TIFF":
        with _blaming_the_picture():
            for number, page in enumerate(ImageSequence.Iterator(image)):
                if not (number and page.getexif().get(ExifTags.Base.NewSubfileType, 0) & _IS_A_THUMBNAIL):
                    yield _png(_to_rgb(page))
        return
    # A phone's MPO file holds a preview or a depth map after its photograph.
    if getattr(image, "is_animated", False) and image.format != "MPO":
        logger.warning("Only the first frame of an animated %s is used.", image.format)
    upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    is_normal = image.format in _KEPT_FORMATS and image.mode == "RGB" and upright and not image.has_transparency_data
    yield stored if is_normal else _png(_to_rgb(image))


def _pdf_pages(stored: bytes, most: int) -> list[bytes]:
    import pypdfium2

    try:
        with _pdfium_lock, closing(pypdfium2.PdfDocument(stored)) as document:
            # Without this, the fields of a filled-in form are blank.
            document.init_forms()
            return [
                _png(_to_rgb(page.render(min(_PDF_SCALE, _LONGEST_PDF_EDGE / max(page.get_size()))).to_pil()))
                for page in islice(document, most)
            ]
    except pypdfium2.PdfiumError as error:
        raise InputError(f"its PDF is damaged or locked ({error}). Save it again, without a password.") from error


def file_suffix(normal: bytes) -> str:
    return "png" if normal.startswith(_PNG_MARK) else "jpeg"


def open_rgb(stored: bytes) -> Image.Image:
    return _to_rgb(_open(stored))


def _open(stored: bytes) -> Image.Image:
    with _blaming_the_picture():
        image = Image.open(io.BytesIO(stored))
    if image.width * image.height > MAX_PIXELS:
        raise InputError(f"its image has over {MAX_PIXELS // 10**6} megapixels, which is the limit. Save it smaller.")
    with _blaming_the_picture():
        image.load()
    return image


@contextmanager
def _blaming_the_picture() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SyntaxError, TypeError, Image.DecompressionBombError) as error:
        cause = "unknown format" if isinstance(error, UnidentifiedImageError) else error
        raise InputError(f"its image is damaged or is no picture ({cause}). Save it as PNG, JPEG or PDF.") from error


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


def thumbnail_url(page: bytes, longest_edge: int) -> str:
    """Return one of `pages` as a small JPEG, for a page that holds thousands."""
    image = open_rgb(page)
    image.thumbnail((longest_edge, longest_edge))
    image.save(file := io.BytesIO(), "JPEG", quality=70)
    return data_url(file.getvalue())


def data_url(page: bytes, longest_edge: int | None = None) -> str:
    """Return one of `pages` as a URL that needs no server, shrunk if it is larger than `longest_edge`."""
    if longest_edge and max((image := open_rgb(page)).size) > longest_edge:
        page = _png(ImageOps.contain(image, (longest_edge, longest_edge)))
    return f"data:image/{file_suffix(page)};base64,{base64.b64encode(page).decode()}"
