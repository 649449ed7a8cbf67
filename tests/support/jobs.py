"""One run of a scheduled job, as the gateway's hooks tell of it."""

from tests.support.conversation import Conversation


def run_job(talk: Conversation, report, *commands, name="Nightly backup", task="Do it", to="1001", error=None):
    """A command is its text, or that with its exit code and output. With `error`, the report is not delivered."""
    job_id = name.lower().replace(" ", "-")
    job = {"id": job_id, "name": name, "payload": {"kind": "agentTurn", "message": task}}
    talk.hook("cron_changed", action="started", jobId=job_id, job=job)
    talk.begin(f"[cron:{job_id} {name}] {task}", trigger="cron", chatId=to, sessionKey=f"agent:main:cron:{job_id}")
    for command in commands:
        text, code, output = (command, 0, "ok") if isinstance(command, str) else command
        talk.tool("exec", {"command": text}, {"details": {"exitCode": code, "aggregated": output}})
    talk.finalize(report)
    talk.hook("agent_end")
    is_delivered = report != "NO_REPLY" and not error
    if is_delivered:
        talk.chat.append((to, report))
        talk.deliver(report)
    status = "delivered" if is_delivered else "not-delivered"
    ending = {"status": "ok", "deliveryStatus": status, "deliveryError": error}
    talk.hook("cron_changed", action="finished", jobId=job_id, job=job, **ending)
    talk.tick(seconds=15)
    return talk.world.messages()
