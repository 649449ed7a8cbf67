"""Lists the pages that need a home, and not only a repository."""

from leadline.plugin.web.portal.pages import (
    claims,
    conversations,
    effects,
    experience,
    hypotheses,
    incidents,
    overview,
    providers,
    runs,
    scans,
    search,
)

ROUTERS = [
    pages.router
    for pages in (
        overview,
        conversations,
        claims,
        effects,
        scans,
        incidents,
        hypotheses,
        runs,
        providers,
        experience,
        search,
    )
]
