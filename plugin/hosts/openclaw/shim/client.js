// Sends requests to the service. It uses node:http with its own agent, so that no proxy setting diverts a token.
import { readFileSync } from "node:fs";
import http from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { contract, shared, version } from "./shared.js";

const secret = (value) => (value?.startsWith("env:") ? process.env[value.slice(4)] : value)?.trim();

/** Returns `{url, agentToken, operatorToken}`, from the settings when attaching, or else from the service's file. */
export function locate(settings, home) {
  const url = settings.service?.url;
  if (!url) return JSON.parse(readFileSync(join(home, "service.json"), "utf8"));
  return { url, agentToken: secret(settings.agentToken), operatorToken: secret(settings.operatorToken) };
}

/** Resolves to the response stream, or rejects with the service's error message. */
export async function open(address, path, { body, signal, asOperator }) {
  const token = (asOperator && address.operatorToken) || address.agentToken;
  const headers = {
    authorization: `Bearer ${token ?? ""}`,
    "content-type": "application/json",
    "leadline-protocol": contract.protocol,
    "leadline-shim": version,
  };
  const response = await new Promise((resolve, reject) => {
    const options = { method: body ? "POST" : "GET", headers, signal, agent: new http.Agent() };
    http.request(new URL(path, address.url), options, resolve).on("error", reject).end(body && JSON.stringify(body));
  });
  if (response.statusCode === 200) return response;
  const { error } = await text(response).then(JSON.parse).catch(() => ({}));
  throw Object.assign(new Error(error ?? `HTTP ${response.statusCode}`), { status: response.statusCode });
}

/** Makes one request within `ms`. It waits up to `patience` ms for a service that is starting. */
export async function ask(path, { body, ms, patience = 0, asOperator = false }) {
  for (const until = Date.now() + patience; !shared.address && Date.now() < until; ) await sleep(100);
  if (!shared.address) {
    const reason = shared.problem ?? "it has not started";
    throw new Error(`Leadline's service is not running (${reason}). The operator can run: leadline doctor`);
  }
  const signal = AbortSignal.timeout(Math.ceil(ms));
  try {
    return JSON.parse(await text(await open(shared.address, path, { body, signal, asOperator })));
  } catch (error) {
    if (error.status) throw error;
    const reason = signal.aborted ? `within ${ms / 1000} s` : `(${error.message})`;
    throw new Error(`Leadline's service did not answer ${reason}. The request may still have taken effect.`);
  }
}
