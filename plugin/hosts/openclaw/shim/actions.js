// What the service may ask of the gateway. Each action is `(api, params) => result`.
import { sessionOf } from "./context.js";
import { shared } from "./shared.js";

const RUNS_KEPT = 200;
const READER_TOKENS = 1000;
const LONGEST_RUN_MS = 600_000;

async function answerOf(api, request) {
  const { runId } = await api.runtime.subagent.run(request);
  const end = await api.runtime.subagent.waitForRun({ runId, timeoutMs: LONGEST_RUN_MS });
  if (end.status !== "ok") throw new Error(end.error ?? end.status);
  return end.terminalReply?.text;
}

const completions = new Map();
const readers = new Map();

export const actions = {
  // Sends straight to the channel, as the gateway's own queue would retry beside Leadline's outbox and repeat alerts.
  async send(api, { channel, to, accountId, thread, payload }) {
    const adapter = await api.runtime.channel.outbound.loadAdapter(channel);
    if (!adapter) throw new Error(`the gateway has no ${channel} channel`);
    const cfg = api.runtime.config.current();
    const message = { cfg, to, accountId: accountId ?? undefined, threadId: thread ?? undefined, text: payload.text, payload };
    const sent = await (adapter.sendPayload ? adapter.sendPayload(message) : adapter.sendText(message));
    return { messageId: sent?.messageId };
  },

  // The web chat has no channel. It shows what is added to its session's transcript.
  async post(api, { sessionKey, text }) {
    const sdk = await import("openclaw/plugin-sdk/session-transcript-runtime");
    const session = { agentId: sessionKey.split(":")[1], sessionKey };
    const { sessionId } = sessionOf(api, session) ?? {};
    const config = api.runtime.config.current();
    const { ok, reason } = await sdk.appendAssistantMirrorMessageByIdentity({ ...session, sessionId, text, config });
    if (!ok) throw new Error(`chat not found: ${reason}`);
  },

  async complete(api, { id, agentId, systemPrompt, messages, maxTokens }) {
    completions.set(id, new AbortController());
    const { signal } = completions.get(id);
    const request = { systemPrompt, messages, maxTokens: maxTokens ?? undefined, purpose: "leadline.run", signal };
    // Another agent's model needs `llm.allowAgentIdOverride`; without it the default agent's serves.
    const mayChoose = api.runtime.config.current().plugins?.entries?.leadline?.llm?.allowAgentIdOverride;
    try {
      const { text, stopReason, usage } = await api.runtime.llm.complete(
        mayChoose && agentId ? { ...request, agentId } : request,
      );
      return { text, stopReason, usage };
    } finally {
      completions.delete(id);
    }
  },

  async read(api, { agentId, systemPrompt, message, ms }) {
    const signal = AbortSignal.timeout(Math.ceil(ms));
    const sdk = await import("openclaw/plugin-sdk/simple-completion-runtime");
    const cfg = api.runtime.config.current();
    // The gateway holds on to each model that is prepared, so one is kept until it fails or the settings change.
    if (readers.get(agentId)?.cfg !== cfg) {
      readers.set(agentId, { cfg, ready: sdk.prepareSimpleCompletionModelForAgent({ cfg, agentId, useUtilityModel: true }) });
    }
    try {
      const { model, auth, error } = await readers.get(agentId).ready;
      if (error) throw new Error(error);
      const context = { systemPrompt, messages: [{ role: "user", content: message, timestamp: Date.now() }] };
      const options = { maxTokens: READER_TOKENS, signal };
      const answer = await sdk.completeWithPreparedSimpleCompletionModel({ model, auth, cfg, context, options });
      if (answer.stopReason === "error") throw new Error(answer.errorMessage ?? "the model failed");
      return sdk.extractAssistantText(answer);
    } catch (error) {
      if (!signal.aborted) readers.delete(agentId);
      throw error;
    }
  },

  cancel: (_api, { id }) => completions.get(id)?.abort(),

  // The answer goes back to the service: the gateway would deliver it to whichever chat spoke last.
  async followUp(api, { runId, sessionKey, message, disableTools }) {
    const runs = shared.followUps;
    if (message && !runs.has(runId)) {
      runs.set(runId, { status: "running" });
      if (runs.size > RUNS_KEPT) runs.delete(runs.keys().next().value);
      answerOf(api, { sessionKey, message, disableTools, deliver: false, idempotencyKey: runId }).then(
        (text) => runs.set(runId, { status: "answered", text }),
        (error) => {
          api.logger.warn(`leadline: a follow-up run failed: ${error.message}`);
          runs.set(runId, { status: "failed" });
        },
      );
    }
    return runs.get(runId) ?? { status: "failed" };
  },

  jobs: async () => (await shared.cron?.()?.list({ includeDisabled: true })) ?? null,
};

export async function perform(api, { action, params }) {
  try {
    if (!Object.hasOwn(actions, action)) throw new Error(`this shim cannot ${action}; run: leadline setup openclaw`);
    return { result: await actions[action](api, params) };
  } catch (error) {
    return { error: String(error?.message ?? error) };
  }
}
