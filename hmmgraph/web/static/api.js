// Talking to the server, and showing what went wrong.

import { $ } from "./dom.js";

const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");

export async function request(path, query = {}, options = {}) {
  const pairs = Object.entries(query).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const response = await fetch(`api/${path}?${new URLSearchParams(pairs.filter(([, value]) => value))}`, options).catch(() => {
    throw new Error("hmmgraph does not answer. If it has stopped, run 'hmmgraph ui' again and open its new address.");
  });
  if (response.ok) return response;
  throw Object.assign(new Error(sentence(await response.text())), { status: response.status });
}

export const get = async (path, query) => (await request(path, query)).json();

export async function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await request(path, {}, { method: "POST", headers, body: JSON.stringify(body) });
  return response.status === 204 ? null : response.json();
}

/** Show a problem until it is dismissed. `retry`, if given, is offered as a button. */
export function complain(message, retry) {
  $("problem-text").textContent = message;
  $("problem").hidden = false;
  $("retry").hidden = !retry;
  $("retry").onclick = () => {
    dismiss();
    retry();
  };
}

export const isComplaining = () => !$("problem").hidden;

export function dismiss() {
  $("problem").hidden = true;
}

/** What the server last said about the collection. */
export const collection = { songs: 0, candidates: 0, waiting: 0, tags: {} };
