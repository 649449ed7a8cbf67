"""Keeps experience up to date: learns from the ledger, and summarises failures while an agent is idle."""

import logging
from datetime import datetime, timedelta
from functools import partial

from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.experience import agent_tools, ledger_feed
from leadline.kernel.experience.learning.summaries import summarise_failures
from leadline.kernel.experience.records import Heuristic
from leadline.plugin.app.app import App
from leadline.plugin.app.experience_access import agents, experience_of

log = logging.getLogger(__name__)

LEARNING_SECONDS, DREAMING_SECONDS = 2, 300


def learn_from_ledger(app: App) -> None:
    if app.config.experience.learn:
        ledger_feed.catch_up(app.ledger, partial(experience_of, app))


def learn_if_possible(app: App) -> None:
    """Learns from the ledger and only logs a failure, for a command whose own work must not fail with it."""
    try:
        learn_from_ledger(app)
    except LeadlineError as error:
        log.warning("Nothing was learned: %s", error)


def keep_up(app: App) -> None:
    """Learns, applies approvals, and indexes what has changed so that no prompt waits for the index."""
    try:
        learn_from_ledger(app)
    finally:
        for agent in agents(app):
            experience_of(app, agent).recall.warm()
    for agent in agents(app):
        agent_tools.apply_approvals(experience_of(app, agent))


def dream_now(app: App, agent: str) -> list[Heuristic]:
    complete = partial(_complete, app, agent) if app.config.experience.dream_with_model else None
    return summarise_failures(experience_of(app, agent).store, complete)


def dream_if_idle(app: App) -> None:
    if app.config.experience.learn:
        for agent in agents(app):
            if _is_idle(app, agent):
                dream_now(app, agent)


def _is_idle(app: App, agent: str) -> bool:
    from leadline.kernel.state.store import Store

    experience = experience_of(app, agent)
    with app.ledger.read() as tx:
        runs = Store(tx).find(agent=agent, limit=1)
    moments: list[datetime | None] = [experience.recall_log.last_at, *(run.updated_at for run in runs)]
    moments += [episode.at for episode in experience.episodes(1)]
    quiet_since = experience.store.clock() - timedelta(minutes=app.config.experience.dream_after_idle_minutes)
    return all(moment <= quiet_since for moment in moments if moment)


def _complete(app: App, agent: str, prompt: str) -> str:
    """Asks the agent's model, or returns nothing if it has none. The model is looked up only once it is needed."""
    from leadline.plugin.app.kernel import kernel_of

    try:
        model = kernel_of(app).model_for(agent)
    except LeadlineError:
        return ""
    return model.complete(prompt, max_tokens=100)
