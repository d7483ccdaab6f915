// The page's link to the playground: what it was last told, and how it acts.
import { toast } from "./dom.js";

export const session = { persona: "jordan", state: null };

// What this tab keeps over a reload. A new run of the playground has new ids, which match nothing.
export const recall = (name) => JSON.parse(sessionStorage.getItem(name));
export const keep = (name, value) => sessionStorage.setItem(name, JSON.stringify(value));

let source;

export function watchAs(persona, onChange) {
  source?.close();
  session.persona = persona;
  keep("persona", persona);
  source = new EventSource(`/state/${persona}`);
  source.onerror = () => toast("The playground has stopped. Run deskhand demo again.");
  return new Promise((resolve) => {
    source.onmessage = (event) => {
      session.state = JSON.parse(event.data);
      onChange();
      resolve();
    };
  });
}

// Resolves to the answer, or to null once the visitor has been told why not.
export async function act(action, details = {}) {
  try {
    const response = await fetch("/act", {
      method: "POST",
      body: JSON.stringify({ action, persona: session.persona, ...details }),
    });
    const answer = await response.json();
    if (answer.error ?? answer.notice) toast(answer.error ?? answer.notice);
    return response.ok ? answer : null;
  } catch {
    toast("That did not reach the playground. Is deskhand demo still running?");
    return null;
  }
}

export async function encodeFiles(input) {
  const encode = (file) =>
    new Promise((resolve, reject) => {
      const reader = new FileReader();
      reader.onload = () => resolve([file.name, reader.result.split(",")[1] ?? ""]);
      reader.onerror = reject;
      reader.readAsDataURL(file);
    });
  return Object.fromEntries(await Promise.all([...input.files].map(encode)));
}

export const nameOf = (id) => session.state.names[id] ?? id;
