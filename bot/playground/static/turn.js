// The side panel: how the bot got to its last reply.
import { h, redraw } from "./dom.js";

const panel = document.querySelector("#turn");
const words = (name) => String(name).replaceAll("_", " ");

export function drawTurn(turn, model) {
  panel.querySelector("header p").textContent = model ?? "No model: quoting the documents";
  redraw(panel.querySelector(".scroll"), turn, () =>
    turn ? details(turn) : h("p.empty", {}, "After each reply, this shows how the bot got there."),
  );
}

function details(turn) {
  const { path = [], passages = [], tool_calls: tools = [], model_calls: calls = [], checks = [] } = turn;
  return [
    h("div.figures", {}, figure(`${Math.round(turn.ms)} ms`, "time"), figure(String(calls.length), "model calls")),
    turn.intent && group("Intent", [h("p.intent", {}, words(turn.intent))]),
    group("Path through the graph", [h("ol.path", {}, path.map((node) => h("li", {}, words(node))))]),
    group("Tool calls", tools.map(record)),
    group("Model calls", calls.map(record)),
    group("Grounding checks", checks.map(record)),
    group("Passages", passages.map(passage)),
  ];
}

const figure = (value, label) => h("p", {}, h("b", {}, value), label);
const group = (title, items) => items.length > 0 && h("section", {}, h("h3", {}, title), items);

function record(entry) {
  const [first, ...rest] = typeof entry === "object" ? Object.entries(entry) : [["", entry]];
  const show = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));
  const facts = rest.map(([key, value]) => `${words(key)}: ${show(value)}`);
  return h("div.record", {}, h("b", {}, show(first[1])), h("p", {}, facts.join(" · ")));
}

function passage({ source, score, text }) {
  return h("div.record", {}, h("b", {}, source), h("span", {}, score?.toFixed(2)), h("p.excerpt", {}, text));
}
