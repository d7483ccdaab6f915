import { drawBlocks } from "./blocks.js";
import { h, toast } from "./dom.js";
import { nameOf, session } from "./session.js";
import { formatDate, mrkdwn } from "./text.js";

export function avatar(id) {
  const persona = session.state.personas.find((candidate) => candidate.id === id);
  if (!persona) return h("img.avatar", { src: "/static/deskhand.svg", alt: "" });
  const initials = nameOf(id).split(" ").map((word) => word[0]);
  return h(`span.avatar.${persona.key}`, { ariaHidden: "true" }, initials);
}

// `openThread` is absent inside a thread, where a message has no thread of its own.
export function drawMessage(message, openThread) {
  const { ephemeral, blocks, channel, ts } = message;
  return h(
    `article.message.${ephemeral ? "ephemeral" : ""}.${message.streaming ? "streaming" : ""}`,
    {},
    ephemeral && h("p.only-you", {}, "Only visible to you"),
    avatar(message.user),
    h(
      "header",
      {},
      h("b", {}, nameOf(message.user)),
      message.from_bot && h("span.badge", {}, "APP"),
      h("time", {}, formatDate(ts, "{time}")),
    ),
    h(
      "div.body",
      {},
      blocks.length ? drawBlocks(blocks, { channel, target: ts }) : h("div.prose", {}, mrkdwn(message.text)),
      message.files.map(attachment),
      openThread && threadLink(message.replies, openThread),
    ),
    !ephemeral &&
      h(
        "div.hover",
        {},
        openThread && h("button", { onclick: openThread }, "Reply in thread"),
        h("button", { onclick: () => copyLink(message.permalink) }, "Copy link"),
      ),
  );
}

async function copyLink(link) {
  await navigator.clipboard.writeText(link);
  toast("Link copied. As the admin, paste it after /deskhand why.");
}

function attachment({ id, name, size, mimetype }) {
  const href = `/files/${id}`;
  if (/^image\/(png|jpeg|gif|webp)$/.test(mimetype)) {
    return h("a.photo", { href, target: "_blank" }, h("img", { src: href, alt: name }));
  }
  return h("a.file", { href, download: name }, h("b", {}, name), `${Math.ceil(size / 1024)} KB`);
}

function threadLink(replies, onclick) {
  if (!replies.length) return null;
  const people = [...new Set(replies.map((reply) => reply.user))];
  const count = `${replies.length} ${replies.length === 1 ? "reply" : "replies"}`;
  return h("button.replies", { onclick }, people.map(avatar), count);
}
