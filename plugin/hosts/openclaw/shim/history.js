// Works out what the service needs to know of a conversation's history, which is too large to send.
import { shared } from "./shared.js";

const RUNS_KEPT = 200;
const RESULTS_SENT = 2000;
const WORDS_LOOKED_FOR = 400;
const CHARACTERS_SEARCHED = 2_000_000;
const WORD = /(?<=:\/\/)[^\s<>"'`)\]?#]*[^\s<>"'`)\]?#.,;:!/]|[a-z0-9]+(?:[-_][a-z0-9]+)+|[\p{L}\p{N}]{2,}/gu;

/** Returns the reply's words, ids and links that the user or a tool once gave. The service keeps no result whole. */
function supplied(reply, messages) {
  let given = "";
  for (let at = messages.length - 1; at >= 0 && given.length < CHARACTERS_SEARCHED; at--) {
    const { role, content, details } = messages[at] ?? {};
    if (role !== "assistant") given += JSON.stringify([content, details]).toLowerCase();
  }
  const words = [...new Set(reply.toLowerCase().match(WORD))];
  const digitsFirst = words.sort((one, other) => /[\d/]/.test(other) - /[\d/]/.test(one));
  const isGiven = (word) => (/^\d+$/.test(word) ? new RegExp(`(?<![1-9])${word}(?!\\d)`).test(given) : given.includes(word));
  return digitsFirst.slice(0, WORDS_LOOKED_FOR).filter(isGiven).join(" ").toWellFormed();
}

/** Records each run's calls. For an event with no history, they show whether the service missed any. */
export function noteCall(name, event, ctx) {
  if (name === "after_tool_call") shared.calls.get(ctx?.runId)?.push(event.toolCallId);
  if (name !== "before_prompt_build" || shared.calls.has(ctx?.runId)) return;
  shared.calls.set(ctx?.runId, []);
  if (shared.calls.size > RUNS_KEPT) shared.calls.delete(shared.calls.keys().next().value);
}

/** Records how a tool call ended. Codex's own tools give the hook only their text, and this event comes just before. */
export function noteEnding({ stream, data }) {
  if (stream !== "tool" || data?.phase !== "result") return;
  shared.endings.set(data.toolCallId, { exitCode: data.result?.exitCode, isError: data.isError });
  if (shared.endings.size > RESULTS_SENT) shared.endings.delete(shared.endings.keys().next().value);
}

/** Returns the event with those of the `fields` that are worked out from its history. */
export function withDigest(event, ctx, fields) {
  const { messages, assistantTexts, lastAssistantMessage = assistantTexts?.at(-1) } = event;
  if (!Array.isArray(messages)) {
    const toolResultIds = shared.calls.get(ctx?.runId)?.slice(-RESULTS_SENT);
    const ending = shared.endings.get(event.toolCallId);
    return { ...event, lastAssistantMessage, toolResultIds, ending, hasNoHistory: true };
  }
  const results = messages.filter((message) => message?.role === "toolResult" && !message.isError);
  return {
    ...event,
    historyLength: messages.length,
    lastResultId: results.at(-1)?.toolCallId ?? "",
    toolResultIds: results.slice(-RESULTS_SENT).map((result) => result.toolCallId),
    supplied: fields.includes("supplied") ? supplied(lastAssistantMessage ?? "", messages) : undefined,
  };
}
