// What the service may ask of the gateway. Each action is `(api, params) => result`.

export const actions = {
  // Straight to the channel: the gateway's own queue would retry beside Leadline's outbox, and repeat alerts.
  async send(api, { channel, to, payload }) {
    const adapter = await api.runtime.channel.outbound.loadAdapter(channel);
    if (!adapter) throw new Error(`the gateway has no ${channel} channel`);
    const message = { cfg: api.runtime.config.current(), to, text: payload.text, payload };
    const sent = await (adapter.sendPayload ? adapter.sendPayload(message) : adapter.sendText(message));
    return { messageId: sent?.messageId };
  },
};

export async function perform(api, { action, params }) {
  try {
    if (!Object.hasOwn(actions, action)) throw new Error(`this shim cannot ${action}; run: leadline setup openclaw`);
    return { result: await actions[action](api, params) };
  } catch (error) {
    return { error: String(error?.message ?? error) };
  }
}
