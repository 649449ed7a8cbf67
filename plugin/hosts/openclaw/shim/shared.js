import { readFileSync } from "node:fs";
import { join } from "node:path";

const beside = (name) => JSON.parse(readFileSync(new URL(name, import.meta.url), "utf8"));

export const homeOf = (api, stateDir) =>
  api.pluginConfig?.service?.home || process.env.LEADLINE_HOME || join(stateDir, "leadline");

/** What must be known at register time, when there is no service to ask. */
export const contract = beside("./contract.json");
export const { version } = beside("./package.json");

/**
 * The gateway loads this plugin several times in one process, and starts the service in only one copy.
 * `state` is the last thing that the service said about itself; `problem` is why it cannot be reached.
 */
export const shared = (globalThis[Symbol.for("leadline.shim")] ??= {
  address: undefined,
  state: undefined,
  problem: undefined,
  execAllowed: new Map(),
  lastHook: new Map(),
  calls: new Map(),
  endings: new Map(),
  followUps: new Map(),
  cron: undefined,
});
