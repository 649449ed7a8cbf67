"""Hermes as a host of the gate. Its plugin, in `shim/`, sends these events."""

from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from leadline.auditor.claims.turn import ToolCall
from leadline.auditor.gate.host import Answer
from leadline.auditor.records.circles import EVERYONE, OPERATORS
from leadline.auditor.records.evidence import Origin
from leadline.auditor.records.reply import Chat, Speaker
from leadline.bridges.base.document import Json, Moment
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.key_matching import explain
from leadline.bridges.base.text import one_line
from leadline.plugin.app.audiences import chat_key, circle_of
from leadline.plugin.app.config import Config
from leadline.plugin.hosts.hermes import history
from leadline.plugin.hosts.hooked.bookmark import Bookmark
from leadline.plugin.hosts.hooked.host import HookedEvent, HookedHost
from leadline.plugin.operations.request_body import RequestBody

_AT_THIS_MACHINE = ("cli", "tui", "desktop", "acp", "local")


class HermesPlace(RequestBody):
    platform: str = ""
    """For a job, where its report goes."""
    chat_id: str = ""
    chat_name: str = ""
    alone_with: str = ""
    job: str = ""
    job_name: str = ""
    session: str = ""
    profile: str = ""
    cwd: Path = Path("/")
    has_shell: bool = False
    files_elsewhere: bool = False

    def circle(self, config: Config, *, is_handed_over: bool) -> str:
        if self.platform and self.chat_id:
            return circle_of(config, self.platform, self.chat_id, alone_with=self.alone_with)
        if self.job or (self.platform in _AT_THIS_MACHINE and not is_handed_over):
            return OPERATORS
        return f"hermes:{self.session}" if self.session else EVERYONE

    @property
    def name(self) -> str:
        if self.job:
            return f'the job "{one_line(self.job_name or self.job, 50)}"'
        if self.platform in _AT_THIS_MACHINE:
            return "the terminal"
        return one_line(f"the {self.platform.capitalize()} chat {self.chat_name or self.chat_id}", 80)


class HermesCall(RequestBody):
    name: str
    args: Json = Field(default_factory=dict)
    result: str = ""
    at: Moment
    followed: bool = False

    def read(self) -> ToolCall:
        call = history.result_of(self.name, self.args, self.result)
        return call.model_copy(update={"at": self.at, "followed": self.followed})


class HermesEvent(RequestBody):
    hook_event_name: Literal["UserPromptSubmit", "answer", "unasked", "tool", "planner", "fault"]
    place: HermesPlace = Field(default_factory=HermesPlace)
    run: str = ""
    prompt: str = ""
    began: Moment | None = None
    calls: list[HermesCall] = Field(default_factory=list)
    has_working_delegate: bool = False
    text: str = ""
    """The answer, the words after `/planner`, or the plugin's own fault."""
    shown: list[str] = Field(default_factory=list)
    may_challenge: bool = False
    params: Json = Field(default_factory=dict)


class Hermes(HookedHost):
    importer = history.HermesImporter()

    def answer(self, event: HookedEvent) -> Json | None:
        try:
            given = HermesEvent.model_validate(event.data)
        except ValidationError as error:
            raise LeadlineError(f"{explain(error, 'event')} Run `leadline setup hermes`.") from None
        speaker, app = self._speaker(event, given), event.app
        match given.hook_event_name:
            case "UserPromptSubmit":
                from leadline.plugin.hosts.hooked.prompting import context_for

                return {"context": "\n\n".join(context_for(app, self, speaker, history.request_in(given.prompt)))}
            case "tool":
                return _call_tool(event, given, speaker)
            case "planner":
                return {"text": event.planner(app, given.text, speaker.circle)}
            case "fault":
                raise LeadlineError(given.text)
            case _:
                return None if app.config.gate.mode == "off" else _judge(self, event, given, speaker)

    def _speaker(self, event: HookedEvent, given: HermesEvent) -> Speaker:
        place = given.place
        chat = Chat(channel=place.platform, to=place.chat_id, key=chat_key(place.platform, place.chat_id))
        return Speaker(
            agent=self.title if place.profile in ("", "default", "custom") else f"{self.title} ({place.profile})",
            host=self.title,
            session=f"{self.name}:{place.profile}:{place.session}",
            run=given.run,
            workspace=str(place.cwd),
            chat=chat if place.chat_id else None,
            circle=place.circle(event.app.config, is_handed_over=event.is_handed_over),
            place=place.name,
            job=place.job or None,
            prompted=not place.job,
            files_elsewhere=place.files_elsewhere,
            is_reachable=False,
        )


def _judge(host: Hermes, event: HookedEvent, given: HermesEvent, speaker: Speaker) -> Json:
    from leadline.plugin.hosts.hooked.turn import HookedGate

    gate = HookedGate(event.app, host)
    calls: list[ToolCall | None] = [call.read() for call in given.calls]
    request = history.request_in(given.prompt)
    if history.is_handback(given.prompt):
        last, request = gate.bookmark(speaker.session), ""
        speaker.run = last.run if last else speaker.run
        calls = [None] * (not last or given.has_working_delegate) + calls
    if given.hook_event_name == "unasked":
        return {"correction": gate.give_up_asking(speaker).correction}
    gate.take_in(speaker, (request, given.began), calls, Bookmark(run=speaker.run))
    answer = Answer("" if history.SILENT in given.text else given.text, ever_shown=partial(iter, given.shown))
    closing = gate.close(speaker, answer, may_challenge=given.may_challenge)
    return {"challenge": closing.challenge, "correction": closing.correction}


def _call_tool(event: HookedEvent, given: HermesEvent, speaker: Speaker) -> Json:
    from leadline.plugin.operations.agent_tool import call_tool

    refusal = None if given.place.has_shell else "Hermes withholds the terminal from this conversation"
    fields = speaker.model_dump(include=set(Origin.model_fields))
    return call_tool(event.app, given.params, Origin(**fields, commands_refused=refusal))


HOST = Hermes()
