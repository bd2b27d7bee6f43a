"""The HTTP client for a site's API."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import httpx

from irmaboard.client.exceptions import ApiError, TransportError
from irmaboard.client.login import Login
from irmaboard.evaluation.problems import ApplicationError, InputError, Problem

#: Every request is safe to retry, since the site counts a repeated run once.
MAX_ATTEMPTS = 4


class ApiClient:
    """Sends requests to `/api/v1` of the site of `login`.

    A request raises `InputError` for status 422, `ApiError` for any other failure status, and
    `TransportError` if the site is unreachable. Server and connection errors are retried first.
    """

    def __init__(self, login: Login) -> None:
        self.origin = login.origin
        self._http = httpx.Client(
            base_url=f"{self.origin}/api/v1",
            headers={"Authorization": f"Bearer {login.token}"} if login.token else {},
            timeout=120,
        )

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, **query: object) -> Any:
        """Return the JSON response to a GET request for `path` with the parameters `query`."""
        return self._request_json("GET", path, params=query)

    def post(self, path: str, **request_options: Any) -> Any:
        """Return the JSON response to a POST request. `request_options` are those of httpx."""
        return self._request_json("POST", path, **request_options)

    @contextmanager
    def open_stream(
        self, method: str, path: str, **request_options: Any
    ) -> Iterator[httpx.Response]:
        """Send one request, without retries, and yield its successful response.

        Raises `httpx.HTTPError` for a failure that may be transient: pass it to `wait_to_retry`.
        """
        with self._http.stream(method, path, **request_options) as response:
            if not response.is_success:
                response.read()
                if response.is_server_error:
                    response.raise_for_status()
                raise self._build_response_error(response)
            yield response

    def wait_to_retry(self, error: httpx.HTTPError, failure_count: int) -> None:
        """Sleep with exponential backoff, or raise if `error` is permanent or the last allowed."""
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise TransportError.from_message(
                f"The certificate of {self.origin} is not trusted. If your institution issued it, "
                "set SSL_CERT_FILE to the file with its authority's certificate.",
                code="untrusted_certificate",
            )
        if failure_count < MAX_ATTEMPTS:
            time.sleep(0.25 * 2**failure_count)
        elif isinstance(error, httpx.HTTPStatusError):
            raise self._build_response_error(error.response)
        else:
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise TransportError.from_message(
                f"The connection to {self.origin} failed ({cause}). Try again later.",
                code="connection_failed",
            )

    def _request_json(self, method: str, path: str, **request_options: Any) -> Any:
        failure_count = 0
        while True:
            try:
                with self.open_stream(method, path, **request_options) as response:
                    return json.loads(response.read())
            except httpx.HTTPError as error:
                failure_count += 1
                self.wait_to_retry(error, failure_count)
            except json.JSONDecodeError, UnicodeDecodeError:
                raise TransportError.from_message(
                    f"{self.origin} is not an irmaboard site: its response is not JSON.",
                    code="unexpected_response",
                ) from None

    def _build_response_error(self, response: httpx.Response) -> ApplicationError:
        status_code = response.status_code
        if response.is_redirect:
            message = (
                f"{self.origin} has moved to {response.headers.get('Location')}. Log in there."
            )
            return ApiError([Problem(message, code="site_moved")], status_code=status_code)
        try:
            problems, omitted_count = _parse_error_body(response.json())
        except AttributeError, KeyError, TypeError, ValueError:
            remedy = "Try again later." if response.is_server_error else "Is it an irmaboard site?"
            message = f"{self.origin} responded with HTTP status {status_code}. {remedy}"
            return ApiError([Problem(message, code="unexpected_response")], status_code=status_code)
        if status_code == httpx.codes.UNPROCESSABLE_ENTITY:
            return InputError(problems, omitted_count)
        return ApiError(problems, omitted_count, status_code=status_code)


def build_challenge_path(slug: str, suffix: str = "") -> str:
    """Return the API path of a challenge. `slug` may be the URL of any of its pages."""
    slug = slug.partition("/challenges/")[2].partition("/")[0] or slug
    return f"/challenges/{quote(slug, safe='')}{suffix}"


def _parse_error_body(body: Any) -> tuple[list[Problem], int]:
    """Return the problems of an error response, and the count of those that it omits.

    A site of release 0.1 sends no codes. Without `problems`, `detail` is the only problem.
    """
    problems = [
        Problem(
            str(problem["message"]),
            str(problem.get("file", "")),
            problem.get("line"),
            tuple(problem.get("schemes", ())),
            code=str(problem.get("code", "")),
        )
        for problem in body.get("problems", ())
    ]
    if not problems:
        return [Problem(str(body["detail"]), code="request_failed")], 0
    return problems, int(body.get("more", 0))
