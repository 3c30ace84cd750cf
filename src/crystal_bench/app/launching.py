"""Serve a page, with the project's look and limits."""

from importlib.resources import files
from typing import Any

import gradio as gr

from crystal_bench.app.uploads import MOST_MEGABYTES
from crystal_bench.reporting.html import STYLE


def bringing_into_view(element: str) -> str:
    """Return a script for an event. On a phone, a result is often far from what was pressed."""
    return f"""() => {{ setTimeout(() => {{
      const result = document.getElementById("{element}");
      const {{ top }} = result.getBoundingClientRect();
      if (top < 0 || top > innerHeight * 0.6) result.scrollIntoView();
    }}, 100); }}"""


def launch(app: Any, **options: Any) -> None:
    # System fonts, so that a page asks no other server for anything.
    theme = gr.themes.Base(
        primary_hue="blue", font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]
    ).set(block_info_text_color="*neutral_500")
    app.launch(
        theme=theme,
        css=STYLE + (files("crystal_bench.app") / "app.css").read_text("utf-8"),
        max_file_size=f"{MOST_MEGABYTES}mb",
        ssr_mode=False,
        enable_monitoring=False,
        footer_links=["api"],
        **options,
    )
