"""Serve the review page on this machine alone, to those who have its token."""

import json
import secrets
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any, Literal

import pydantic

from linkage.errors import InputError
from linkage.review.desk import Desk
from linkage.review.display import pair_view
from linkage.store.verdict_log import VERDICTS

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 4_096
PAGES = {
    "": ("page.html", "text/html"),
    "page.css": ("page.css", "text/css"),
    "page.js": ("page.js", "text/javascript"),
}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Request(pydantic.BaseModel, str_strip_whitespace=True):
    action: Literal["show", "match", "nonmatch", "unsure", "undo", "reasons", "leave"]
    seat: str
    reviewer: str = pydantic.Field(pattern=r"^[^\x00-\x1f]{1,100}$")
    pair: int = -1  # The one on the clerk's screen.


class ReviewServer(ThreadingHTTPServer):
    def __init__(self, desk: Desk, port: int = 0) -> None:
        self.desk = desk
        _ = desk.material.values  # An input that has changed is an error now, and not on the page.
        self.token, self.lock, self.closed = secrets.token_urlsafe(24), threading.Lock(), False
        try:
            super().__init__((HOST, port), Handler)
        except OSError as error:
            raise InputError(f"Port {port}: {error.strerror}. Choose another.") from None

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.server_port}/{self.token}/"

    def server_close(self) -> None:
        """No verdict is taken after this, so none can miss the update of the links."""
        with self.lock:
            self.closed = True
        super().server_close()

    def answer(self, request: Request) -> dict[str, Any]:
        desk, seat, reviewer, notice = self.desk, request.seat, request.reviewer, ""
        if request.action == "leave":
            desk.leave(seat)
            return {}
        if request.action == "undo":
            undone = desk.undo(seat, reviewer)
            notice = "Your verdict on this pair is withdrawn." if undone else "Nothing to undo."
        elif request.action != "show" and not desk.holds(seat, request.pair):
            notice = "That pair was no longer with you, so that key was not recorded."
        elif request.action == "reasons":
            if desk.blind[request.pair]:
                return {"reasons": "A pair of the sample is reviewed without the sorter's view."}
            return {"reasons": desk.material.reasons(*self._rows(request.pair))}
        elif request.action in VERDICTS:
            desk.judge(seat, reviewer, VERDICTS.index(request.action))
            notice = f"Last pair saved as {request.action}."
        pair = desk.take(seat)
        view = (
            None
            if pair is None
            else pair_view(desk.material, *self._rows(pair), bool(desk.blind[pair]))
        )
        done, left = len(desk.history[reviewer]), int(desk.waiting().sum())
        return {"pair": pair, "view": view, "notice": notice, "done": done, "left": left}

    def _rows(self, pair: int) -> tuple[int, int]:
        return int(self.desk.rows_a[pair]), int(self.desk.rows_b[pair])


class Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    disable_nagle_algorithm = True
    timeout = 60

    def do_GET(self) -> None:
        if (name := self._resource()) not in PAGES:
            return self._refuse()
        file, kind = PAGES[name]
        self._send(HTTPStatus.OK, files(__package__).joinpath(file).read_text("utf-8"), kind)

    def do_POST(self) -> None:
        if self._resource() != "desk":
            return self._refuse()
        try:
            length = int(self.headers.get("Content-Length", ""))
            if not 0 <= length <= MAX_REQUEST_BYTES:
                raise ValueError
            request = Request.model_validate_json(self.rfile.read(length))
        except ValueError:
            return self._send(HTTPStatus.BAD_REQUEST, "The server cannot read that request.")
        with self.server.lock:
            if self.server.closed:
                status, text = HTTPStatus.SERVICE_UNAVAILABLE, "The server is stopping."
            else:
                try:
                    status, text = HTTPStatus.OK, json.dumps(self.server.answer(request))
                except (OSError, InputError) as error:
                    status = HTTPStatus.INSUFFICIENT_STORAGE
                    text = f"The verdict could not be saved: {getattr(error, 'strerror', error)}"
        self._send(status, text, "application/json" if status == HTTPStatus.OK else "text/plain")

    def log_message(self, format: str, *args: Any) -> None:
        """Every path holds the token, so none is logged."""

    def _resource(self) -> str | None:
        """What follows the token. No other site can know it, whatever name it reaches us by."""
        prefix = f"/{self.server.token}/"
        given, name = self.path[: len(prefix)], self.path[len(prefix) :]
        return name if secrets.compare_digest(given.encode(), prefix.encode()) else None

    def _refuse(self) -> None:
        self._send(HTTPStatus.FORBIDDEN, "Open the whole address that `linkage review` printed.")

    def _send(self, status: HTTPStatus, text: str, kind: str = "text/plain") -> None:
        body = text.encode()
        self.send_response(status)
        own = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (HEADERS | own).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
