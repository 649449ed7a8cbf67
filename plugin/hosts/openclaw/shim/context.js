// Picks out the facts about a call that the service needs, so that none of the gateway's secrets are sent.
import { shared } from "./shared.js";

const SESSIONS_KEPT = 2000;
const TOOL_RULES = ["profile", "allow", "alsoAllow", "deny", "byProvider", "toolsBySender", "exec"];

export const pick = (from, names) => Object.fromEntries(names.map((name) => [name, from?.[name]]));
const mapValues = (from, change) => Object.fromEntries(Object.entries(from ?? {}).map(([k, v]) => [k, change(v)]));
const rulesOf = (agent) => ({ tools: pick(agent?.tools, TOOL_RULES), sandbox: pick(agent?.sandbox, ["mode"]) });

/** Records whether the turn may use exec. Only a prompt hook sees the final tool list, with every rule applied. */
export function noteAuthority({ sessionKey, toolAuthority }) {
  if (!toolAuthority) return;
  shared.execAllowed.delete(sessionKey);
  shared.execAllowed.set(sessionKey, toolAuthority.allows("exec"));
  if (shared.execAllowed.size > SESSIONS_KEPT) shared.execAllowed.delete(shared.execAllowed.keys().next().value);
}

export const sessionOf = (api, ctx) =>
  ctx?.sessionKey ? api.runtime.agent.session.getSessionEntry(pick(ctx, ["agentId", "sessionKey"])) : undefined;

/** Returns the session's last route, as a turn's own `chatId` has no thread and on some channels is no address. */
export function routeOf(api, ctx) {
  const { delivery, chatType, subject } = sessionOf(api, ctx) ?? {};
  return { ...pick(delivery?.context, ["channel", "to", "threadId"]), chatType, label: subject ?? delivery?.origin?.label };
}

export async function toolContext(api, ctx) {
  const { tools, agents } = api.runtime.config.current();
  return {
    ...pick(ctx, ["agentId", "sessionKey", "workspaceDir", "messageChannel", "requesterSenderId", "sandboxed"]),
    ...pick(sessionOf(api, ctx), ["permissionMode", "execHost"]),
    deliveryTo: ctx.deliveryContext?.to,
    model: ctx.activeModel?.modelRef,
    execAllowed: shared.execAllowed.get(ctx.sessionKey),
    policy: {
      tools: pick(tools, TOOL_RULES),
      agents: { defaults: rulesOf(agents?.defaults), entries: mapValues(agents?.entries, rulesOf) },
    },
    approvals: api.pluginConfig?.service?.url ? await approvals() : undefined,
  };
}

/** Reads the exec approvals, which a service under another user cannot read for itself. */
async function approvals() {
  try {
    const { defaults, agents } = (await import("openclaw/plugin-sdk/exec-approvals-runtime")).loadExecApprovals();
    const limits = (layer) => pick(layer, ["security", "ask"]);
    return { defaults: limits(defaults), agents: mapValues(agents, limits) };
  } catch {
    return { defaults: { security: "unreadable" } };
  }
}
