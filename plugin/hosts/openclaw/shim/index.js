// Leadline's shim: it passes the gateway's calls to the Python service, and decides nothing.
import { ask } from "./client.js";
import { toolContext } from "./context.js";
import { noteEnding } from "./history.js";
import { registerHooks } from "./hooks.js";
import { contract, shared } from "./shared.js";
import { Supervisor } from "./supervisor.js";

const QUICK = { ms: 45_000, patience: 10_000 };
const AUDITING = { ms: 300_000, patience: 10_000 };

function registerService(api) {
  let supervisor, stopListening;
  api.registerService({
    id: "leadline",
    start(ctx) {
      shared.cron = () => ctx.getCron?.();
      stopListening = api.runtime.events.onAgentEvent(noteEnding);
      supervisor = new Supervisor(api, ctx.stateDir);
    },
    stop() {
      stopListening?.();
      return supervisor?.stop();
    },
  });
}

function registerTool(api, name, description, wanted) {
  const execute = (ctx) => async (_callId, params) => {
    const reply = await toolContext(api, ctx)
      .then((context) => ask("/v1/tool", { ...QUICK, body: { params, context } }))
      .catch((error) => ({ error: error.message }));
    return { content: [{ type: "text", text: JSON.stringify(reply) }], details: reply };
  };
  // Without "direct-only" the model is told the tool's name but not its schema.
  const tool = { name, label: name, description, parameters: contract.tool.parameters, catalogMode: "direct-only" };
  api.registerTool((ctx) => (wanted() ? { ...tool, execute: execute(ctx) } : null), { name });
}

function registerPlanner(api) {
  api.registerCommand({
    name: "planner",
    description: "What agents claimed, and what Leadline found",
    acceptsArgs: true,
    handler({ args, channel, senderId, gatewayClientScopes, agentId, from, to, messageThreadId }) {
      const place = { agent: agentId, source: from, to, thread: messageThreadId?.toString() };
      const body = { words: args ?? "", sender: { channel, id: senderId, scopes: gatewayClientScopes, ...place } };
      return ask("/v1/planner", { ...AUDITING, body, asOperator: true }).then(
        (reply) => reply.payload,
        (error) => ({ text: error.message }),
      );
    },
  });
  const methods = [
    ["planner.status", "operator.read", () => ask("/v1/status", QUICK)],
    ["planner.audit", "operator.write", () => ask("/v1/audit", { ...AUDITING, body: {} })],
  ];
  for (const [name, scope, call] of methods) {
    const handler = ({ respond }) =>
      call().then(
        (result) => respond(true, result),
        ({ message }) => respond(false, undefined, { code: "UNAVAILABLE", message }),
      );
    api.registerGatewayMethod(name, handler, { scope });
  }
}

function registerButtons(api) {
  api.registerInteractiveHandler({
    channel: "telegram",
    namespace: contract.buttonNamespace,
    async handler({ callback, senderId, senderUsername, respond }) {
      const sender = { channel: "telegram", id: senderId, name: senderUsername };
      const body = { data: callback.payload, messageText: callback.messageText, sender };
      const { edit, reply } = await ask("/v1/press", { ...AUDITING, body, asOperator: true }).catch((error) => ({
        reply: { text: error.message },
      }));
      const say = () => respond.reply(reply).catch((error) => api.logger.warn(`leadline: ${error.message}`));
      await (edit ? respond.editMessage(edit).catch(say) : say());
      // Anything else would hand the button's data to the agent as a message.
      return { handled: true };
    },
  });
}

export default {
  id: "leadline",
  register(api) {
    registerService(api);
    registerTool(api, "leadline", contract.tool.description, () => true);
    registerTool(api, "barnacle", "The leadline tool, under its earlier name.", () => shared.state?.barnacle);
    registerHooks(api);
    registerPlanner(api);
    registerButtons(api);
  },
};
