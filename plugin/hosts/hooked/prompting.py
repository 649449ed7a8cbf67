"""Gathers what a hooked host's agent is told with its prompt."""

from dataclasses import replace
from pathlib import Path

from leadline.auditor.records.reply import Speaker
from leadline.plugin.app import prompt_sources
from leadline.plugin.app.app import App
from leadline.plugin.hosts.hooked import health
from leadline.plugin.hosts.hooked.host import HookedHost


def context_for(app: App, host: HookedHost, speaker: Speaker, prompt: str) -> list[str]:
    """Returns what a gateway's agent is given with its prompt: facts, lessons and its briefing."""

    def note(error: Exception) -> None:
        health.note_fault(str(app.home), host.name, f"A prompt got no facts or lessons: {error}")

    workspace = Path(speaker.workspace) if speaker.workspace else None
    request = prompt_sources.PromptRequest(speaker.agent, workspace, prompt, speaker.session, speaker.circle)
    texts = prompt_sources.gather(app, request, note)
    # With no gateway, the default agent is no personal assistant, but only the kernel and the operator's notes.
    if not app.host.workspaces:
        texts += prompt_sources.gather(app, replace(request, agent=app.origin().agent, workspace=None), note)
    project = None if speaker.remembers else speaker.workspace
    return list(filter(None, [*texts, app.briefing(speaker.agent, speaker.circle, speaker.place, project)]))
