// Keeps a link open to the service, starts one if none answers, and tells the operator when that keeps failing.
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { perform } from "./actions.js";
import { Child } from "./child.js";
import { locate, open } from "./client.js";
import { homeOf, shared } from "./shared.js";

const SILENCE_MS = 20_000; // The service speaks every five seconds.
const HUNG_MS = 90_000;
const STEADY_MS = 10_000; // A shorter link is part of a crash loop, not a recovery.
const RETRY_MS = 250;
const LONGEST_PAUSE_MS = 30_000;
const OUR_SERVICE_REFUSES = [400, 409]; // It has another gateway, or another protocol. Starting a second cannot help.

export class Supervisor {
  #stopping = new AbortController();
  #child;
  #heardAt = 0;
  #failures = 0;
  #downSince = Date.now();
  #told = false;
  #tellAfter = 0;

  constructor(api, stateDir) {
    this.api = api;
    this.settings = api.pluginConfig ?? {};
    this.service = this.settings.service ?? {};
    this.home = homeOf(api, stateDir);
    this.#run().catch((error) => api.logger.error(`leadline: ${error.stack}`));
  }

  async stop() {
    this.#stopping.abort();
    await this.#child?.stop();
  }

  async #run() {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      const error = await this.#listen().catch((failure) => failure);
      if (signal.aborted) return;
      this.#downSince ??= Date.now();
      this.#explain(error);
      await this.#tellIfDown();
      if (!this.service.url && !OUR_SERVICE_REFUSES.includes(error.status)) await this.#revive();
      await sleep(this.#child?.running ? RETRY_MS : 4 * RETRY_MS, undefined, { signal }).catch(() => {});
    }
  }

  /** Serves the service's requests for as long as the link lasts. Always ends by throwing. */
  async #listen() {
    const address = locate(this.settings, this.home);
    const silent = new AbortController();
    const timer = setTimeout(() => silent.abort(), SILENCE_MS);
    const signal = AbortSignal.any([silent.signal, this.#stopping.signal]);
    try {
      const input = await open(address, "/v1/link", { body: {}, signal, asOperator: true });
      const linkedAt = Date.now();
      for await (const line of createInterface({ input })) {
        timer.refresh();
        this.#heardAt = Date.now();
        const { state, call } = JSON.parse(line);
        if (state) Object.assign(shared, { address, state, problem: undefined });
        if (call) this.#answer(address, call);
        if (Date.now() - linkedAt >= STEADY_MS) this.#recovered();
      }
      throw new Error("it closed the link");
    } catch (error) {
      if (silent.signal.aborted) throw new Error("it does not answer");
      throw error.code === "ECONNRESET" ? new Error("it dropped the link") : error;
    } finally {
      clearTimeout(timer);
      silent.abort();
      if (shared.address === address) shared.address = undefined;
    }
  }

  async #answer(address, call) {
    const body = await perform(this.api, call);
    const request = { body, signal: AbortSignal.timeout(SILENCE_MS), asOperator: true };
    await open(address, `/v1/link/${call.id}`, request).then(
      (response) => response.resume(),
      (error) => this.api.logger.warn(`leadline: the result of ${call.action} was not taken: ${error.message}`),
    );
  }

  #explain(error) {
    const starting = this.#child?.running && ["ENOENT", "ECONNREFUSED"].includes(error.code);
    if (starting || (error.code === "ENOENT" && !this.#child)) return;
    const problem = (!error.status && this.#child?.epitaph) || error.message;
    if (problem !== shared.problem) this.api.logger.warn(`leadline: the service is down: ${problem}`);
    shared.problem = problem;
  }

  async #revive() {
    const child = this.#child;
    if (child?.running) {
      if (Date.now() - Math.max(child.startedAt, this.#heardAt) > HUNG_MS) await child.stop();
    } else if (!child || Date.now() - child.startedAt >= Math.min(500 * 2 ** this.#failures, LONGEST_PAUSE_MS)) {
      if (this.#stopping.signal.aborted) return;
      this.#failures += 1;
      this.#child = new Child(this.service, this.home, this.api.logger);
    }
  }

  #recovered() {
    if (this.#told) this.#tell("Leadline is running again.");
    this.#told = false;
    this.#downSince = undefined;
    this.#failures = 0;
  }

  async #tellIfDown() {
    const due = Math.max(this.#downSince + 1000 * (this.service.downNoticeSeconds ?? 120), this.#tellAfter);
    if (this.#told || Date.now() < due) return;
    const reason = (shared.problem ?? "it has not started").replaceAll("`", "'").slice(0, 300);
    const lines = ["Leadline is down, so nothing is being audited.", `\`${reason}\``, "Run `leadline doctor`."];
    this.#told = await this.#tell(lines.join("\n"));
    this.#tellAfter = this.#told ? 0 : Date.now() + LONGEST_PAUSE_MS;
  }

  async #tell(text) {
    // A service that never started has never said where alerts go.
    const owner = String(this.api.runtime.config.current().commands?.ownerAllowFrom?.[0] ?? "");
    const [, ownerChannel, ownerId] = owner.match(/^(\w+):(.+)$/) ?? [];
    const { reportChannel, reportTarget } = this.settings;
    const route = shared.state?.report ?? { channel: reportChannel ?? ownerChannel, to: reportTarget ?? ownerId };
    if (!route.channel || !route.to) return false;
    const params = { channel: route.channel, to: String(route.to), payload: { text } };
    const { error } = await perform(this.api, { action: "send", params });
    if (error) this.api.logger.warn(`leadline: could not tell the operator: ${error}`);
    return !error;
  }
}
