// A conversation's history is too large to send, so the service gets what it needs to know of it.
const RESULTS_SENT = 2000;
const WORDS_LOOKED_FOR = 400;
const CHARACTERS_SEARCHED = 2_000_000;
const WORD = /(?<=:\/\/)[^\s<>"'`)\]?#]*[^\s<>"'`)\]?#.,;:!/]|[a-z0-9]+(?:[-_][a-z0-9]+)+|[\p{L}\p{N}]{2,}/gu;

/** The reply's words, ids and links that the user or a tool gave at some time. The service keeps no result whole. */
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

/** The event, with those of the `fields` that are worked out from its history. */
export function withDigest(event, fields) {
  const { messages, lastAssistantMessage } = event;
  if (!Array.isArray(messages)) return event;
  const results = messages.filter((message) => message?.role === "toolResult" && !message.isError);
  return {
    ...event,
    historyLength: messages.length,
    lastResultId: results.at(-1)?.toolCallId ?? "",
    toolResultIds: results.slice(-RESULTS_SENT).map((result) => result.toolCallId),
    supplied: fields.includes("supplied") ? supplied(lastAssistantMessage ?? "", messages) : undefined,
  };
}
