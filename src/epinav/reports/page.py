"""Fill a template. Everything that it is given is escaped, and every picture is embedded."""

import base64
import io
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from epinav.core.geometry import Array


def write_page(path: Path, template: str, **values: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("epinav.reports"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["png"] = _png_uri
    path.write_text(environment.get_template(template).render(values), encoding="utf-8", errors="replace")


def _png_uri(picture: Figure | Array) -> str:
    buffer = io.BytesIO()
    if isinstance(picture, Figure):
        canvas: Any = FigureCanvasAgg(picture)  # savefig would draw it twice
        canvas.print_png(buffer, pil_kwargs={"compress_level": 3})
    else:
        Image.fromarray(picture.squeeze(-1) if picture.shape[-1] == 1 else picture).save(buffer, "png")
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
