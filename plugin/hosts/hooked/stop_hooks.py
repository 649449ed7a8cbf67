"""The hook protocol that Claude Code and Codex share: `UserPromptSubmit` begins a turn, and `Stop` ends it."""

import json
from pathlib import Path

from pydantic import ValidationError

from leadline.auditor.records.circles import OPERATORS
from leadline.auditor.records.evidence import Origin
from leadline.auditor.records.reply import Speaker
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.key_matching import explain
from leadline.bridges.base.text import one_line
from leadline.plugin.hosts.hooked import transcript_file
from leadline.plugin.hosts.hooked.host import PROMPT, HookedEvent, HookedHost, project_around
from leadline.plugin.hosts.hooked.stop_event import StopHookEvent, TranscriptFormat

STOP = "Stop"
_STILL_IN_VIEW = 512 * 1024


class TranscriptHost(HookedHost):
    transcripts: TranscriptFormat

    def origin(self, folder: Path, *, is_handed_over: bool) -> Origin:
        circle = f"{self.name}:handed-over" if is_handed_over else OPERATORS
        return Origin(agent=self.title, host=self.title, workspace=str(folder), circle=circle)

    def answer(self, event: HookedEvent) -> Json | None:
        if not (kind := event.data.get("hook_event_name")):
            raise LeadlineError(f"The event has no hook_event_name, so it is not one of {self.title}'s.")
        if kind not in (PROMPT, STOP):
            return None
        try:
            given = StopHookEvent.model_validate(event.data)
        except ValidationError as error:
            raise LeadlineError(explain(error, "event")) from None
        project = project_around(given.cwd.absolute())
        speaker = Speaker(
            **dict(self.origin(project, is_handed_over=event.is_handed_over)),
            session=f"{self.name}:{given.session_id}",
            place=f'the folder "{one_line(project.name or "/", 50)}"',
            is_reachable=False,
            remembers=False,
        )
        return self._begin(event, given, speaker) if kind == PROMPT else self._end(event, given, speaker)

    def _begin(self, event: HookedEvent, given: StopHookEvent, speaker: Speaker) -> Json | None:
        from leadline.plugin.hosts.hooked.prompting import context_for

        texts = context_for(event.app, self, speaker, given.prompt)
        if texts and given.transcript_path:
            # These hosts keep what is added, so saying it again would only fill the agent's context.
            lately = transcript_file.read_on(given.transcript_path, None, _STILL_IN_VIEW).data
            in_view = lately.rpartition(self.transcripts.compaction)[2]
            texts = [text for text in texts if json.dumps(text, ensure_ascii=False)[1:-1].encode() not in in_view]
        added = {"hookEventName": PROMPT, "additionalContext": "\n\n".join(texts)}
        return {"hookSpecificOutput": added} if texts else None

    def _end(self, event: HookedEvent, given: StopHookEvent, speaker: Speaker) -> Json | None:
        from leadline.plugin.hosts.hooked.catching_up import CatchingUp
        from leadline.plugin.hosts.hooked.turn import HookedGate

        if event.app.config.gate.mode == "off":
            return None
        gate = HookedGate(event.app, self)
        speaker, answer, is_whole = CatchingUp(self.transcripts, gate, speaker, given).run()
        # Some hook has sent the agent back. Unless it surely was another, a challenge could make a loop.
        may_challenge = not given.stop_hook_active or (is_whole and not gate.has_objected(speaker))
        closing = gate.close(speaker, answer, may_challenge=may_challenge)
        if closing.challenge:
            return {"decision": "block", "reason": closing.challenge}
        return {"systemMessage": closing.correction} if closing.correction else None
