// Input blocks: drawing them, and reading what was entered.
import { h } from "./dom.js";
import { encodeFiles } from "./session.js";
import { textObject } from "./text.js";

const TYPES = { email_text_input: "email", url_text_input: "url", number_input: "number", datepicker: "date" };

export function inputBlock(block) {
  const label = [textObject(block.label), block.optional && h("span", {}, " (optional)")];
  const field = control(block.element, { name: block.block_id, required: !block.optional });
  return h(
    "fieldset.input",
    {},
    Array.isArray(field) ? [h("legend", {}, label), field] : h("label", {}, h("b", {}, label), field),
    block.hint && h("p.hint", {}, textObject(block.hint)),
    h("p.error", { id: `error-${block.block_id}`, role: "alert" }),
  );
}

function control(element, common) {
  const initial = (element.initial_options ?? [element.initial_option]).map((option) => option?.value);
  switch (element.type) {
    case "file_input": {
      const accept = (element.filetypes ?? []).map((type) => `.${type}`).join();
      return h("input", { ...common, type: "file", accept, multiple: element.max_files !== 1 });
    }
    case "static_select":
    case "multi_static_select": {
      const multiple = element.type !== "static_select";
      const options = element.options.map(({ value, text }) =>
        h("option", { value, selected: initial.includes(value) }, textObject(text)),
      );
      const blank = !multiple && h("option", { value: "" }, element.placeholder?.text ?? "Choose…");
      return h("select", { ...common, multiple }, blank, options);
    }
    case "radio_buttons":
    case "checkboxes": {
      const type = element.type === "checkboxes" ? "checkbox" : "radio";
      return element.options.map(({ value, text }) => {
        const box = h("input", { name: common.name, type, value, checked: initial.includes(value) });
        return h("label.choice", {}, box, h("span", {}, textObject(text)));
      });
    }
    default: {
      const typed = {
        ...common,
        value: element.initial_value ?? element.initial_date ?? "",
        placeholder: element.placeholder?.text ?? "",
        maxLength: element.max_length ?? 3000,
      };
      if (element.multiline) return h("textarea", { ...typed, rows: 4 });
      return h("input", { type: TYPES[element.type] ?? "text", step: "any", ...typed });
    }
  }
}

export async function readAnswers(form, blocks) {
  const data = new FormData(form);
  const answers = {};
  for (const { block_id: name, element } of blocks.filter((block) => block.type === "input")) {
    if (element.type === "file_input") answers[name] = await encodeFiles(form.elements.namedItem(name));
    else if (["checkboxes", "multi_static_select"].includes(element.type)) answers[name] = data.getAll(name);
    else answers[name] = data.get(name) ?? "";
  }
  return answers;
}
