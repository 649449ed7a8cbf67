"""A portal on a thread of the test, and clients for it."""

import asyncio
import contextlib
import html
import re
import threading

import httpx

from leadline.plugin.web.portal.site import Site
from leadline.plugin.web.server import listen
from leadline.plugin.web.standalone_portal import running


class Portal(contextlib.ExitStack):
    def __init__(self, site):
        super().__init__()
        self.site = site if isinstance(site, Site) else Site(site)
        listener = self.enter_context(listen(0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = self.enter_context(running(self.site))
        thread = threading.Thread(target=asyncio.run, args=(server.serve([listener]),))
        thread.start()
        self.callback(thread.join)
        self.callback(setattr, server, "should_exit", True)

    def link(self):
        return self.url + self.site.sessions.link()

    def client(self, role=None):
        token = role and (self.site.app.home / f"{role}.token").read_text().strip()
        headers = {"authorization": f"Bearer {token}"} if role else {}
        return self.enter_context(httpx.Client(base_url=self.url, headers=headers, trust_env=False, timeout=60))

    def visitor(self):
        return self.enter_context(Visitor(self.link()))


class Visitor(httpx.Client):
    """A browser without scripts, which has followed a sign-in link."""

    def __init__(self, link):
        super().__init__(trust_env=False, timeout=60, follow_redirects=True, headers={"accept": "text/html"})
        self._link = link

    def __enter__(self):
        super().__enter__()
        self.first = self.get(self._link).raise_for_status()
        self.origin, self.base = re.match(r"(http://[^/]+)(/s/\w+)", str(self.first.url)).groups()
        self.base_url, self.csrf = self.origin + self.base, re.search(r'name="csrf" value="(\w+)"', self.first.text)[1]
        return self

    def read(self, path):
        return words(self.get(path).raise_for_status())

    def submit(self, path, **fields):
        return words(self.post(path, data={"csrf": self.csrf} | fields, headers={"origin": self.origin}))

    def crawl(self):
        """One response for each page that can be reached, leaving out most that differ only by an id."""
        pages, kinds, waiting = {}, [], ["/"]
        while waiting:
            path = waiting.pop()
            kind = re.sub(r"around=.*|[0-9a-f]{6,}", "", path)
            if path not in pages and kinds.count(kind) < 3:
                kinds.append(kind)
                pages[path] = self.get(path)
                waiting += map(html.unescape, re.findall(f'href="{self.base}([^"]*)"', pages[path].text))
        return pages


def words(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())
