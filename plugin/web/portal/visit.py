"""The `Visit`: one request for a page, with its session, and the means to make links, render and answer a form."""

import re
from collections.abc import Callable
from typing import Annotated
from urllib.parse import parse_qsl, quote, urlencode

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from markupsafe import Markup, escape

from leadline.bridges.base.errors import LeadlineError
from leadline.plugin.web.auth import IsOperator, require_operator
from leadline.plugin.web.portal.as_shown import digest_of
from leadline.plugin.web.portal.site import Site
from leadline.plugin.web.sessions import BrowserSession, Notice, same

_LOCAL = re.compile(r"/(?![/\\])[!-~]*")


class Visit:
    def __init__(self, request: Request) -> None:
        self.site: Site = request.app.state.site
        self.session: BrowserSession | None = request.state.session
        self.is_admitted = request.state.role is not None
        self.path: str = request.scope["path"]
        self.query = dict(request.query_params)
        self.form: dict[str, str] = {}
        self._is_fetch = request.headers.get("sec-fetch-dest") == "empty"

    def url(self, /, *parts: object, **query: object) -> str:
        """Returns a link within this session. The first part is a path, and the others are names to quote."""
        return (self.session.base if self.session else "") + local(*parts, **query)

    def href(self, /, *parts: object, **query: object) -> Markup:
        """Returns `url` for a template. As plain text it would be masked, since `key=…` looks like a secret."""
        return escape(self.url(*parts, **query))

    def varied(self, /, **query: object) -> Markup:
        """Returns a link to the first page of this list with other parameters."""
        return self.href(quote(self.path), **(self.query | {"page": None} | query))

    @property
    def here(self) -> Markup:
        return escape(local(quote(self.path), **self.query))

    def render(self, template: str, /, **values: object) -> Response:
        from leadline.plugin.web.portal.templating import render

        notice = None
        # What a script fetches must not take the notice that is meant for the next page.
        if self.session and not self._is_fetch:
            notice, self.session.notice = self.session.notice, None
        shared = {"visit": self, "url": self.href, "notice": notice, "typed": notice.typed if notice else {}}
        return HTMLResponse(render(template, self.site, is_admitted=self.is_admitted, **shared | values))

    def field(self, name: str) -> str:
        return self.form.get(name, "").strip()

    def require_as_shown(self, item: object) -> None:
        """Refuses a form that was made for an item which has since changed in a way that bears on a decision."""
        if self.field("seen") not in ("", digest_of(item)):
            raise LeadlineError("That has changed since the page was loaded, so nothing was done. Look at it again.")

    def act(self, work: Callable[[], str | tuple[str, str]]) -> Response:
        """`work` gives a sentence, and may name the page to go on to. A refusal leads back, with what was typed."""
        back = self.field("back") if _LOCAL.fullmatch(self.field("back")) else "/"
        if question := self.field("ask"):
            # The script asks and then drops this field, so it is still here only where scripts are off.
            fields = {name: value for name, value in self.form.items() if name != "ask"}
            return self.render("confirm", question=question, fields=fields, back=back)

        def answer() -> tuple[Notice, str]:
            try:
                result = work()
            except LeadlineError as error:
                if not self.session:
                    raise
                return Notice(str(error), failed=True, typed=self.form), back
            return (Notice(result), back) if isinstance(result, str) else (Notice(result[0]), result[1])

        form = self.field("once")
        notice, page = self.session.once(form, answer) if self.session and form else answer()
        if self.session:
            self.session.notice = notice
        return RedirectResponse(self.url(page), 303)


def local(*parts: object, **query: object) -> str:
    path = "/".join([str(parts[0]), *(quote(str(name), safe="", errors="replace") for name in parts[1:])])
    given = {key: value for key, value in query.items() if value not in (None, "")}
    return path + (f"?{urlencode(given, errors='replace')}" if given else "")


async def _reading(request: Request, is_operator: IsOperator) -> Visit:
    await require_operator(is_operator)
    return Visit(request)


async def _posting(request: Request, is_operator: IsOperator) -> Visit:
    visit = await _reading(request, is_operator)
    try:
        visit.form = dict(parse_qsl((await request.body()).decode(errors="replace"), max_num_fields=50))
    except ValueError:
        raise HTTPException(400, "The form has too many fields.") from None
    if visit.session and not same(visit.field("csrf"), visit.session.csrf):
        raise HTTPException(403, "That form is not from this session. Load the page again.")
    return visit


Reading = Annotated[Visit, Depends(_reading)]
"""An operator's visit. Pages quote every chat, so the agent token opens none."""
Posting = Annotated[Visit, Depends(_posting)]
"""A visit that posts an operator's form from one of this session's pages."""
