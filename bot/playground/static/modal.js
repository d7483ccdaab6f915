import { drawBlocks } from "./blocks.js";
import { h, redraw } from "./dom.js";
import { readAnswers } from "./inputs.js";
import { act, nameOf } from "./session.js";
import { textObject } from "./text.js";

const dialog = document.querySelector("#modal");

export function drawModal(view) {
  if (!view) return dialog.close();
  const { errors, ...definition } = view;
  redraw(dialog, definition, form);
  for (const line of dialog.querySelectorAll(".error")) {
    line.textContent = errors[line.id.replace("error-", "")] ?? "";
  }
  if (!dialog.open) dialog.showModal();
}

function form(view) {
  const close = (event) => {
    event.preventDefault();
    act("close", { view: view.id });
  };
  const submit = view.submit && h("button.button.primary", {}, textObject(view.submit));
  const onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    await act("submit", { view: view.id, answers: await readAnswers(event.target, view.blocks) });
    submit.disabled = false;
  };
  dialog.oncancel = close;
  dialog.ariaLabel = view.title.text;
  return h(
    "form",
    { onsubmit },
    h(
      "header",
      {},
      h("img", { src: "/static/deskhand.svg", alt: "" }),
      h("h2", {}, textObject(view.title)),
      h("span", {}, `as ${nameOf(view.user)}`),
    ),
    drawBlocks(view.blocks, { target: view.id }),
    h(
      "footer",
      {},
      h("button.button", { type: "button", onclick: close }, view.close ? textObject(view.close) : "Cancel"),
      submit,
    ),
  );
}
