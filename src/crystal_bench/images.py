"""Read pictures and PDF files, and bring each page to upright 8-bit RGB, as every model's processor expects."""

import base64
import io
import logging
import math
import os
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError

from crystal_bench.errors import InputError, located
from crystal_bench.records import Question

logger = logging.getLogger(__name__)

MAX_PICTURES = 20
MAX_PIXELS = 52_000_000
DEFAULT_SENT_EDGE = 2_048

# Base64 adds a third. Providers take 5 MB for a picture, and 20 MB for a request.
_LARGEST_SENT_PICTURE = 3_500_000
_LARGEST_SENT_TOTAL = 14_000_000
# Past this, a picture is a photograph, and PNG only makes it large.
_LARGEST_NEW_PNG = 1_000_000
_PNG_MARK = b"\x89PNG"
_PDF_MARK = b"%PDF-"
# A data URL, or how PNG, JPEG, GIF, WebP, TIFF, BMP and PDF files begin in base64.
_ENCODED = re.compile(r"data:[\w/+.-]*;base64,|(?:iVBOR|/9j/|R0lGOD|UklGR|SUkq|TU0A|Qk|JVBER)[A-Za-z\d+/]{40}")
_KEPT_FORMATS = ("PNG", "JPEG")
_PDF_SCALE = 150 / 72
_LONGEST_PDF_EDGE = 2_500
_IS_A_THUMBNAIL = 1
# Qwen's patches are 28 or 32 pixels wide.
_HALF_A_PATCH = 16
# PDFium is not thread-safe.
_pdfium_lock = threading.Lock()


def read_pictures(cells: Iterable[Any], folder: Path | None = None, beside: Path | None = None) -> list[bytes]:
    """Names start in `folder`, or else in `beside`, the folder of the file that has them. None may leave `folder`."""
    return [stored for cell in cells if (stored := image_bytes(cell, folder, beside))]


def is_encoded_picture(text: str) -> bool:
    return bool(_ENCODED.match(text.lstrip()))


def image_bytes(value: Any, folder: Path | None = None, beside: Path | None = None) -> bytes | None:
    """Return a picture's stored bytes, from a path, bytes or base64, from a `datasets` cell or from a PIL image."""
    if isinstance(value, dict):
        value = value.get("bytes") or value.get("path")
    if isinstance(value, Image.Image):
        return _png(_to_rgb(value))
    if value is None or isinstance(value, bytes):
        return value or None
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"its image is a {type(value).__name__}. Give file names, each on its own line.")
    if isinstance(value, str) and is_encoded_picture(value):
        try:
            return base64.b64decode(value.rpartition(",")[2] + "==")
        except ValueError as error:
            raise InputError("its image is damaged base64. Encode the file again.") from error
    # Spreadsheets made on Windows spell paths with backslashes.
    name = str(value).strip().replace("\\", "/")
    paths = [start / name for start in (folder or Path(), beside) if start]
    try:
        inside = [path for path in paths if folder is None or _is_inside(path, folder)]
        if inside:
            return next((path for path in inside if path.exists()), inside[0]).read_bytes()
    except (OSError, ValueError) as error:
        raise InputError(
            f"its image {str(paths[0])[:200]!r} cannot be read. Check the name, and the image folder."
        ) from error
    raise InputError(
        f"its image {name[:200]!r} is outside the images folder {str(folder)!r}. "
        "Move it there, or name a wider folder with --images."
    )


def _is_inside(path: Path, folder: Path) -> bool:
    """A dataset from the Hub keeps its pictures in the Hub's cache."""
    from huggingface_hub.constants import HF_HUB_CACHE

    return any(path.resolve().is_relative_to(Path(root).resolve()) for root in (folder, HF_HUB_CACHE))


def question_pages(question: Question, sent_edge: int | None = None) -> list[bytes]:
    with located(f"Reference {question.id}"):
        return pages(question.pictures(), sent_edge)


def pages(files: Iterable[bytes], sent_edge: int | None = None) -> list[bytes]:
    """Return every page of the files as an upright RGB PNG or JPEG. A picture that already is one keeps its bytes.

    With `sent_edge`, the pages are for a request: none is longer than that, or larger than providers take.
    """
    found: list[bytes] = []
    for stored in files:
        room = MAX_PICTURES + 1 - len(found)
        for page in _pdf_pages(stored, room) if stored.startswith(_PDF_MARK) else islice(_picture_pages(stored), room):
            if sent_edge:
                found.append(_bounded(page, sent_edge, _LARGEST_SENT_PICTURE))
            else:
                found.append(page if isinstance(page, bytes) else _png(page))
        if len(found) > MAX_PICTURES:
            raise InputError(
                f"it has more than {MAX_PICTURES} pictures and pages, which is the limit. Keep only those it needs."
            )
    if sent_edge and sum(map(len, found)) > _LARGEST_SENT_TOTAL:
        return [_bounded(page, sent_edge, _LARGEST_SENT_TOTAL // len(found)) for page in found]
    return found


def _bounded(page: bytes | Image.Image, edge: int, most_bytes: int) -> bytes:
    image = Image.open(io.BytesIO(page)) if isinstance(page, bytes) else page
    if isinstance(page, bytes) and len(page) <= most_bytes and max(image.size) <= edge:
        return page
    image.thumbnail((edge, edge), Image.Resampling.LANCZOS)
    if len(encoded := _png(image)) <= min(most_bytes, _LARGEST_NEW_PNG):
        return encoded
    while len(encoded := _jpeg(image, quality=90)) > most_bytes:
        image.thumbnail((max(image.size) * 3 // 4,) * 2, Image.Resampling.LANCZOS)
    return encoded


def _picture_pages(stored: bytes) -> Iterator[bytes | Image.Image]:
    image = _open(stored)
    if image.format == "TIFF":
        with _explaining_damage():
            for number, page in enumerate(ImageSequence.Iterator(image)):
                if not (number and page.getexif().get(ExifTags.Base.NewSubfileType, 0) & _IS_A_THUMBNAIL):
                    yield _to_rgb(page)
        return
    # A phone's MPO file holds a preview or a depth map after its photograph.
    if getattr(image, "is_animated", False) and image.format != "MPO":
        logger.warning("Only the first frame of an animated %s is used.", image.format)
    upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    is_normal = image.format in _KEPT_FORMATS and image.mode == "RGB" and upright and not image.has_transparency_data
    yield stored if is_normal else _to_rgb(image)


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


def pixels(stored: bytes) -> int:
    """Return the size that a picture's header gives, or 0 for a PDF or a damaged file."""
    with suppress(InputError), _explaining_damage():
        return math.prod(Image.open(io.BytesIO(stored)).size)
    return 0


def page_within_pixels(page: bytes, most: int | None) -> bytes:
    """Return one of `pages`, shrunk as by `within_pixels`."""
    if most is None:
        return page
    image = open_rgb(page)
    return page if (shrunk := within_pixels(image, most)) is image else _png(shrunk)


def file_suffix(normal: bytes) -> str:
    return "png" if normal.startswith(_PNG_MARK) else "jpeg"


def open_rgb(stored: bytes) -> Image.Image:
    return _to_rgb(_open(stored))


def within_pixels(image: Image.Image, most: int | None) -> Image.Image:
    """Shrink a picture until it stays within `most` pixels even when a processor rounds its edges to whole patches."""
    area, edges = image.width * image.height, (image.width + image.height) * _HALF_A_PATCH
    if most is None or area + edges + _HALF_A_PATCH**2 <= most:
        return image
    scale = (math.sqrt(edges**2 + 4 * area * max(0, most - _HALF_A_PATCH**2)) - edges) / (2 * area)
    return image.resize((max(1, int(image.width * scale)), max(1, int(image.height * scale))), Image.Resampling.BICUBIC)


def _open(stored: bytes) -> Image.Image:
    with _explaining_damage():
        image = Image.open(io.BytesIO(stored))
    if image.width * image.height > MAX_PIXELS:
        raise InputError(f"its image has over {MAX_PIXELS // 10**6} megapixels, which is the limit. Save it smaller.")
    with _explaining_damage():
        image.load()
    return image


@contextmanager
def _explaining_damage() -> Iterator[None]:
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


def _jpeg(image: Image.Image, quality: int) -> bytes:
    image.save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return buffer.getvalue()


def thumbnail_url(page: bytes, longest_edge: int) -> str:
    """Return one of `pages` as a small JPEG, for a page that holds thousands."""
    image = open_rgb(page)
    image.thumbnail((longest_edge, longest_edge))
    return data_url(_jpeg(image, quality=70))


def data_url(page: bytes) -> str:
    """Return one of `pages` as a URL that needs no server."""
    return f"data:image/{file_suffix(page)};base64,{base64.b64encode(page).decode()}"
