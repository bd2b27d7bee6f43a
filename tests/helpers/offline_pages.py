"""Shows rendered HTML in Chromium with the site's static files, without a server."""

from collections.abc import Callable
from importlib.resources import files

from playwright.sync_api import Page, Route

#: Playwright intercepts every request, so no connection is made.
ORIGIN = "http://site.test"


def intercept_requests(page: Page, handle_page: Callable[[Route], None]) -> None:
    """Serve static files to `page`, and pass its other requests to `handle_page`."""

    def serve_static_file(route: Route) -> None:
        name = route.request.url.rpartition("/")[2]
        route.fulfill(path=str(files("irmaboard.challenge") / "static" / name))

    page.route("**/*", handle_page)
    page.route("**/static/*", serve_static_file)
