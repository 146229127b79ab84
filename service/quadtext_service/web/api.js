// Calls to the service. A failure becomes a Problem, with a message for the user.

export class Problem extends Error {
  // `remedy` is "key" or "retry" where one of them would help.
  constructor(message, remedy) {
    super(message);
    this.remedy = remedy;
  }
}

let key = "";

export const hasKey = () => key !== "";
export const address = (route) => new URL(route, document.baseURI).href;

export function useKey(text) {
  // A header holds bytes, and the service compares them with the key's UTF-8.
  key = String.fromCharCode(...new TextEncoder().encode(text.trim()));
}

// Gives { blob, headers }. With a file it posts a form, as the copied code does.
export async function call(route, { file, fields = {}, signal } = {}) {
  const request = { signal, headers: key ? { Authorization: `Bearer ${key}` } : {} };
  if (file) {
    request.method = "POST";
    request.body = new FormData();
    request.body.set("file", file);
    for (const [name, value] of Object.entries(fields)) request.body.set(name, value);
  }
  let reply, blob;
  try {
    reply = await fetch(route, request);
    blob = await reply.blob();
  } catch {
    signal?.throwIfAborted();
    throw new Problem("The service cannot be reached. Check that it is running, and that you are online.", "retry");
  }
  if (!reply.ok) throw await refusal(reply.status, blob);
  return { blob, headers: reply.headers };
}

export async function callForJson(route, request) {
  const { blob } = await call(route, request);
  return JSON.parse(await blob.text());
}

async function refusal(status, blob) {
  if (status === 401) {
    return new Problem(key ? "That API key was not accepted. Check it, and try again." : "This service needs an API key.", "key");
  }
  // A proxy's own error page is not JSON.
  const detail = await blob.text().then(JSON.parse).catch(() => null);
  const message = detail?.error?.message ?? `the service answered with status ${status}`;
  const sentence = message[0].toUpperCase() + message.slice(1).replace(/\.?$/, ".");
  return new Problem(sentence, status >= 500 || status === 408 ? "retry" : undefined);
}
