"""Checks that the claim gate can work for each agent, and that it has seen the agent's replies."""

from collections.abc import Iterator, Sequence

from leadline.auditor.gate.coverage import DAYS
from leadline.bridges.base.document import Json
from leadline.plugin.doctor.diagnosis import Diagnosis, failed, fine, warning
from leadline.plugin.hosts.hooked_hosts import host_of
from leadline.plugin.hosts.openclaw import runners
from leadline.plugin.hosts.openclaw.gateway_config import GatewayConfig

_SET_MODE = 'Set gate.mode to "correct" or "hold" in config.json, and restart the gateway or the service.'
_OWN_RUNNER = 'Set agentRuntime.id to "openclaw" for its model, in the gateway\'s config.'
_LOOK_AT_LOG = f"Look for `leadline:` in the gateway's log. If there is nothing: {_OWN_RUNNER}"
_SEE_ABOVE = "Put right any fault of its hook above. A session that keeps no transcript shows Leadline no calls."
_WITH_HOOKS = "The agent is asked about a false reply once, and you are told if it repeats it."
_MODES = {
    "correct": "A false reply is revised before it is sent where the gateway allows, and else corrected after.",
    "hold": "A false reply is withheld until the agent has answered again.",
}


def examine(gateway: GatewayConfig, mode: str, coverage: list[Json], hosts: Sequence[str] = ()) -> Iterator[Diagnosis]:
    """Diagnoses the gate's mode and each agent. `coverage` is the JSON that the service reports.

    `hosts` are the titles of the hooked hosts that are set up, which are also their agents' names.
    """
    if mode == "off":
        yield warning("gate", "It is off, so no reply is checked.", _SET_MODE)
        return
    if mode == "observe":
        yield warning("gate", "It only observes, so nobody is told of a false reply.", _SET_MODE)
    else:
        yield fine("gate", f"It is set to {mode}. {_MODES[mode] if gateway.data else _WITH_HOOKS}")
    seen = {one["agent"]: one for one in coverage}
    for agent in dict.fromkeys([*(gateway.agent_paths if gateway.data else ()), *hosts, *seen]):
        if host_of(agent):
            yield _replies(agent, seen.get(agent), _SEE_ABOVE)
        else:
            yield from _runner(agent, runners.runner_of(gateway, agent))
            yield _replies(agent, seen.get(agent), _LOOK_AT_LOG)


def _runner(agent: str, runner: str) -> Iterator[Diagnosis]:
    if runner == runners.ACP:
        detail = f"{agent} runs outside the gateway, over ACP, where Leadline sees no replies or tool calls."
        yield warning("gate", detail, "Remove its runtime setting, or let an agent that is checked delegate to it.")
    elif runner not in runners.THAT_FINALIZE:
        detail = f"{agent} runs on {runner}, which sends a reply before it can be checked. A correction comes after."
        yield warning("gate", detail, _OWN_RUNNER)


def _replies(agent: str, seen: Json | None, if_blind: str) -> Diagnosis:
    if seen and seen["blindness"]:
        return failed("replies", f"{seen['blindness']}.", if_blind)
    if not seen or not seen["repliesRead"]:
        detail = f"No reply of {agent} was read in the last {DAYS} days, so nothing shows that the gate works for it."
        return warning("replies", detail, "Say something to that agent, and run `leadline doctor` again.")
    detail = f"{agent}, in the last {DAYS} days: {seen['summary']}"
    return warning("replies", detail, seen["setting"]) if seen["setting"] else fine("replies", detail)
