"""A real Chromium, and a running command for it to visit."""

import shutil
import subprocess
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from support.servers import free_port, wait_for_port

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def chromium_page(**options):
    """The page can reach loopback and files only. `page.outside` lists whatever else it asked for."""
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)
        page = browser.new_page(**options)
        page.outside = []
        page.route(
            lambda url: not url.startswith(("http://127.0.0.1", "file:", "blob:", "data:")),
            lambda route: (page.outside.append(route.request.url), route.abort()),
        )
        yield page
        browser.close()


@contextmanager
def running(*command, port=None, **options):
    """Start a command that takes --port, and yield its address."""
    port = port or free_port()
    process = subprocess.Popen([*map(str, command), "--port", str(port)], **options)
    try:
        wait_for_port(port, process)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()
