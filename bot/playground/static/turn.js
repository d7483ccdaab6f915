// The side panel: how the bot got to its last reply.
import { h, redraw } from "./dom.js";

const panel = document.querySelector("#turn");
const words = (name) => String(name).replaceAll("_", " ");

export function drawTurn(turn, model) {
  panel.querySelector("header p").textContent = model ?? "No model: quoting only";
  redraw(panel.querySelector(".scroll"), turn, () =>
    turn ? details(turn) : h("p.empty", {}, "After each reply to you, this shows how the bot got there."),
  );
}

function details(turn) {
  const { path, passages, tools, calls, checked, dropped } = turn;
  return [
    h("div.figures", {}, figure(`${Math.round(turn.ms)} ms`, "time"), figure(String(calls.length), "model calls")),
    turn.intent && group("Intent", [h("p.intent", {}, words(turn.intent))]),
    group("Path through the graph", [h("ol.path", {}, path.map((node) => h("li", {}, words(node))))]),
    group("Tool calls", tools.map(({ name, query }) => record(name, "", query))),
    group("Model calls", calls.map(modelCall)),
    checked > 0 &&
      group("Grounding check", [
        record(`${checked - dropped.length} of ${checked} sentences passed`),
        dropped.map(({ problem, sentence }) => record(`Dropped: ${words(problem)}`, "", sentence)),
      ]),
    group("Passages", passages.map(({ source, score, text }) => record(source, score.toFixed(2), text))),
  ];
}

const figure = (value, label) => h("p", {}, h("b", {}, value), label);
const group = (title, items) => items.length > 0 && h("section", {}, h("h3", {}, title), items);

const record = (title, aside, text) =>
  h("div.record", {}, h("span", {}, aside), h("b", {}, title), h("p.excerpt", {}, text));

const modelCall = ({ task, ms, outcome, tokens_in, tokens_out }) =>
  record(task, `${ms} ms`, `${words(outcome)}: ${tokens_in} tokens in, ${tokens_out} out`);
