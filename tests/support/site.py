"""A loopback web site whose pages a test sets."""

import contextlib
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Site:
    """`pages[path]` is a body, `(status, body)`, `(status, body, headers)`, or a function of the request handler."""

    def __init__(self, pages=None, tls=None):
        self.pages, self.hits, self.posts = dict(pages or {}), Counter(), []
        site = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def log_message(self, *args):
                pass

            def do_GET(self):
                path = self.path.partition("?")[0]
                site.hits[path] += 1
                page = site.pages.get(path, (404, "Nothing here"))
                with contextlib.suppress(OSError):
                    page = page(self) if callable(page) else page
                    if page is not None:
                        self.answer(*(page if isinstance(page, tuple) else (200, page)))

            def do_POST(self):
                site.posts.append((dict(self.headers), self.rfile.read(int(self.headers["content-length"]))))
                self.do_GET()

            def answer(self, status, body, headers=None):
                raw = body.encode() if isinstance(body, str) else body
                self.send_response(status)
                for name, value in {"Content-Length": len(raw), **(headers or {})}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(raw)

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()


def redirect(location, status=302, **headers):
    return status, "", {"Location": location, **headers}
