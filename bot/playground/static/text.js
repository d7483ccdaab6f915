// Slack's three kinds of text: mrkdwn, plain_text and rich_text.
import { h } from "./dom.js";
import { nameOf, session } from "./session.js";

const marked = (name, mark) =>
  `(?<![\\p{L}\\p{N}])${mark}(?<${name}>(?:<[^<>\\n]*>|[^<${mark}\\n])+)${mark}(?![\\p{L}\\p{N}])`;

const MRKDWN = new RegExp(
  [
    "```\\n?(?<pre>[^]+?)```\\n?",
    "(?<blockquote>(?:^(?:>|&gt;).*\\n?)+)",
    "`(?<code>[^`\\n]+)`",
    "<(?<token>[^<>\\n]+)>",
    marked("strong", "\\*"),
    marked("em", "_"),
    marked("s", "~"),
  ].join("|"),
  "gmu",
);

const DATE_FORMATS = {
  date_num: { year: "numeric", month: "2-digit", day: "2-digit" },
  date: { dateStyle: "long" },
  date_short: { dateStyle: "medium" },
  date_long: { dateStyle: "full" },
  time: { timeStyle: "short" },
  time_secs: { timeStyle: "medium" },
};

const unescape = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
const mention = (text) => h("span.mention", {}, text);

export function formatDate(seconds, format) {
  return format.replace(/\{(\w+?)(?:_pretty)?\}/g, (_, name) =>
    new Date(seconds * 1000).toLocaleString(undefined, DATE_FORMATS[name]),
  );
}

// The stand-in's files need its token, so the playground serves them under /files.
export function localFile(url) {
  const prefix = `${session.state.slack_url}/files-pri/`;
  return url?.startsWith(prefix) ? `/files/${url.slice(prefix.length).split("/")[0]}` : null;
}

export function link(url, label) {
  if (!/^(https?:|mailto:)/i.test(url)) return label;
  return h("a", { href: localFile(url) ?? url, target: "_blank", rel: "noreferrer" }, label);
}

function token(inside) {
  const [target, ...rest] = unescape(inside).split("|");
  const label = rest.join("|");
  if (target.startsWith("!date^")) return formatDate(...target.split("^").slice(1, 3));
  if (target.startsWith("!")) return mention(label || `@${target.slice(1)}`);
  if (/^[@#]/.test(target)) return mention(target[0] + nameOf(target.slice(1)));
  return link(target, label || target);
}

export function mrkdwn(text) {
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(MRKDWN)) {
    const [kind, inside] = Object.entries(match.groups).find(([, found]) => found);
    parts.push(unescape(text.slice(end, match.index)), span(kind, inside));
    end = match.index + match[0].length;
  }
  return [...parts, unescape(text.slice(end))];
}

function span(kind, inside) {
  if (kind === "token") return token(inside);
  if (kind === "pre" || kind === "code") return h(kind, {}, unescape(inside));
  if (kind !== "blockquote") return h(kind, {}, mrkdwn(inside));
  // Quotes do not nest: the zero-width space keeps a second mark from opening another.
  return h(kind, {}, mrkdwn(inside.trimEnd().replace(/^(?:>|&gt;) ?/gm, "\u200b")));
}

export const textObject = ({ type, text }) => (type === "mrkdwn" ? mrkdwn(text) : unescape(text));

const RICH_CONTAINERS = {
  rich_text: "div",
  rich_text_section: "div",
  rich_text_quote: "blockquote",
  rich_text_preformatted: "pre",
};
const RICH_STYLES = { bold: "strong", italic: "em", strike: "s", code: "code" };

export function richText(node) {
  const children = node.elements?.map(richText);
  if (node.type in RICH_CONTAINERS) return h(RICH_CONTAINERS[node.type], {}, children);
  switch (node.type) {
    case "rich_text_list":
      return h(node.style === "ordered" ? "ol" : "ul", {}, children.map((item) => h("li", {}, item)));
    case "user":
      return mention(`@${nameOf(node.user_id)}`);
    case "channel":
      return mention(`#${nameOf(node.channel_id)}`);
    case "broadcast":
      return mention(`@${node.range}`);
    case "date":
      return formatDate(node.timestamp, node.format);
    default:
      return Object.entries(RICH_STYLES)
        .filter(([style]) => node.style?.[style])
        .reduce((inner, [, tag]) => h(tag, {}, inner), node.url ? link(node.url, node.text ?? node.url) : node.text);
  }
}
