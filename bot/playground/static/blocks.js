// Block Kit. `source` says where the blocks are: a message's channel and ts, or a view's id.
import { h } from "./dom.js";
import { inputBlock } from "./inputs.js";
import { act } from "./session.js";
import { link, localFile, richText, textObject } from "./text.js";

const BLOCKS = {
  header: (block) => h("h3", {}, textObject(block.text)),
  divider: () => h("hr"),
  // The server renders Markdown, with raw HTML escaped.
  markdown: (block) => h("div.markdown", { innerHTML: block.html }),
  rich_text: (block) => h("div.prose", {}, richText(block)),
  image: (block) => h("figure", {}, block.title && h("figcaption", {}, textObject(block.title)), image(block)),
  input: inputBlock,
  context: (block, draw) => h("div.context", {}, block.elements.map(draw)),
  actions: (block, draw) => h("div.actions", {}, block.elements.map(draw)),
  context_actions: (block, draw) => h("div.actions", {}, block.elements.map(draw)),
  section: (block, draw) =>
    h(
      "div.section",
      {},
      h("div", {}, block.text && draw(block.text), block.fields && h("div.fields", {}, block.fields.map(draw))),
      block.accessory && draw(block.accessory),
    ),
};

export function drawBlocks(blocks, source) {
  const drawn = blocks.map((block) =>
    BLOCKS[block.type](block, (element) => drawElement(element, { ...source, block_id: block.block_id })),
  );
  return h("div.blocks", {}, drawn);
}

function drawElement(element, source) {
  const press = (face) => () => {
    if (face.confirm && !confirm(face.confirm.text.text)) return;
    act("click", { ...source, action_id: element.action_id, value: face.value });
  };
  const vote = (face, symbol) =>
    h("button.button.vote", { type: "button", ariaLabel: face.text.text, onclick: press(face) }, symbol);
  switch (element.type) {
    case "mrkdwn":
    case "plain_text":
      return h("div.prose", {}, textObject(element));
    case "image":
      return image(element);
    case "feedback_buttons":
      return [vote(element.positive_button, "👍"), vote(element.negative_button, "👎")];
    case "button": {
      const properties = { type: "button", onclick: press(element) };
      const button = h(`button.button.${element.style ?? ""}`, properties, textObject(element.text));
      return element.url ? link(element.url, button) : button;
    }
    default:
      return h("em", {}, `(${element.type} is not drawn here)`);
  }
}

// The page loads nothing from outside, so an image elsewhere becomes a link.
function image({ slack_file: file, image_url: url, alt_text: alt }) {
  const src = file?.id ? `/files/${file.id}` : localFile(file?.url ?? url);
  return src ? h("img", { src, alt }) : link(url, alt);
}
