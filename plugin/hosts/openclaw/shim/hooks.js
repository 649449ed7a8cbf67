// Passes the hooks in contract.json to the service. Each has a deadline and a catch, so none can block a turn.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ask } from "./client.js";
import { noteAuthority, pick, routeOf } from "./context.js";
import { noteCall, withDigest } from "./history.js";
import { contract, homeOf, shared } from "./shared.js";

const TURN = [
  ...["agentId", "sessionKey", "sessionId", "runId", "workspaceDir", "trigger"],
  ...["channel", "chatId", "senderId", "accountId", "requesterSessionKey"],
];
const KEPT_AT_EACH_END = 60_000;
const ITEMS_KEPT = 20;
const DEPTH_KEPT = 5;

function trimmed(value, depth = 0) {
  if (typeof value === "string") {
    if (value.length <= 2 * KEPT_AT_EACH_END) return value.toWellFormed();
    return `${value.slice(0, KEPT_AT_EACH_END)}\n…\n${value.slice(-KEPT_AT_EACH_END)}`.toWellFormed();
  }
  if (value === null || typeof value !== "object") return value;
  if (depth >= DEPTH_KEPT) return undefined;
  if (Array.isArray(value)) return value.slice(0, ITEMS_KEPT).map((item) => trimmed(item, depth + 1));
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, trimmed(inner, depth + 1)]));
}

/** Tells whether the gate changes replies. A sending hook turns off the live preview, so only then is it registered. */
function changesReplies(api) {
  let own = "";
  try {
    own = readFileSync(join(homeOf(api, api.runtime.state.resolveStateDir()), "config.json"), "utf8");
  } catch {
    // With no file, only the gateway's settings count.
  }
  // The section may hold one of its own, `effects`.
  const inGate = (key) => own.match(new RegExp(`\\bgate\\W*:\\s*\\{(?:[^{}]|\\{[^{}]*\\})*?\\b${key}\\W*:\\W*(\\w+)`, "i"))?.[1];
  const setting = (key) => String(api.pluginConfig?.gate?.[key] ?? inGate(key)).trim().toLowerCase();
  return setting("mode") === "hold" || /^(?:true|yes|on|1)$/.test(setting("receipts"));
}

/** Queues a session's hooks. The gateway does not wait for some, and the service must see calls before the answer. */
function inTurn(sessionKey, work) {
  const done = Promise.resolve(shared.lastHook.get(sessionKey)).then(work);
  const forget = () => shared.lastHook.get(sessionKey) === last && shared.lastHook.delete(sessionKey);
  const last = done.then(forget, forget);
  shared.lastHook.set(sessionKey, last);
  return done;
}

function turnContext(api, name, ctx) {
  const context = { ...pick(ctx, TURN), execAllowed: shared.execAllowed.get(ctx?.sessionKey) };
  if (name === "message_sent") return { ...context, channel: ctx?.channelId };
  if (name !== "before_prompt_build") return context;
  return { ...context, sourceTool: ctx?.inputProvenance?.sourceTool, route: routeOf(api, ctx) };
}

function forwarder(api, name, { ms, event: fields, tools, trim }) {
  const concerns = ({ toolName, params }) =>
    !tools || (Object.hasOwn(tools, toolName) && new RegExp(tools[toolName]).test(params?.command ?? ""));
  return async (event, ctx) => {
    try {
      if (!concerns(event)) return undefined;
      const deadline = Date.now() + ms;
      noteCall(name, event, ctx);
      const picked = pick(withDigest(event, ctx, fields), fields);
      const context = turnContext(api, name, ctx);
      const body = { event: trim ? trimmed(picked) : picked, context, deadline };
      const send = () => ask(`/v1/hooks/${name}`, { ms: Math.max(1, deadline - Date.now()), body });
      // A slow check of one call holds up no later hook, but it must see the calls before it.
      const earlier = Promise.resolve(shared.lastHook.get(ctx?.sessionKey));
      return (await (tools ? earlier.then(send) : inTurn(ctx?.sessionKey, send))).result ?? undefined;
    } catch (error) {
      api.logger.debug?.(`leadline: skipped ${name}: ${error.message}`);
      return undefined;
    }
  };
}

export function registerHooks(api) {
  for (const [name, hook] of Object.entries(contract.hooks)) {
    if (hook.endsPreview && !changesReplies(api)) continue;
    api.on(name, forwarder(api, name, hook), { timeoutMs: hook.ms + 3000 });
  }
  api.on("before_prompt_build", (_event, ctx) => noteAuthority(ctx), { requiresToolAuthority: true, timeoutMs: 1000 });
}
