// Puts the panes together and keeps track of where the visitor is looking.
import { drawBlocks } from "./blocks.js";
import { Conversation } from "./conversation.js";
import { h, redraw } from "./dom.js";
import { avatar } from "./message.js";
import { drawModal } from "./modal.js";
import { act, keep, nameOf, recall, session, watchAs } from "./session.js";
import { drawTurn } from "./turn.js";

const find = (selector) => document.querySelector(selector);
const looking = recall("looking") ?? { place: "support", thread: null, readUpTo: {} };

function look(change) {
  Object.assign(looking, change);
  draw();
  showPlace();
}

// On a narrow screen the panes are stacked, so the one that was asked for may be out of sight.
function showPlace() {
  const shown = ["#thread", "#home", "#channel"].map(find).find((pane) => !pane.hidden);
  shown.scrollIntoView({ block: "nearest" });
}

const onOpenThread = (channel, ts) => look({ thread: { channel, ts } });
const channelPane = new Conversation(find("#channel"), {
  onOpenThread,
  // A command has no ts and no thread, and a direct message may be answered without one.
  onSent: ({ id, kind }, ts) => look({ thread: ts && { channel: id, ts, onceReplied: kind === "im" } }),
});
const managersPane = new Conversation(find("#managers"), { onOpenThread });
const threadPane = new Conversation(find("#thread"), { onClose: () => look({ thread: null }) });

function goTo(place) {
  look({ place, thread: null });
  if (place === "home") act("open_home");
}

async function become(persona) {
  await watchAs(persona, draw);
  if (looking.place === "home") act("open_home");
}

function draw() {
  const { state } = session;
  if (!state) return;
  find("#shop").textContent = state.shop;
  drawPersonas(state);
  drawPlaces(state);
  redraw(find("#tour"), state.tour, tour);
  drawChannels(state);
  drawThread(state);
  redraw(find("#home .scroll"), state.home, (home) => home && drawBlocks(home.blocks, { target: home.id }));
  drawModal(state.modal);
  drawMail(state.mail);
  drawTurn(state.last_turn, state.model);
  keep("looking", looking);
}

function drawMail(mail) {
  find("#mail").hidden = !mail;
  redraw(find("#mail"), mail, () => mail && [h("h3", {}, `Mail to ${mail.to}`), h("b", {}, mail.subject), h("p", {}, mail.text)]);
}

function drawPersonas({ personas, persona }) {
  redraw(find("#personas"), personas, () =>
    personas.map(({ key, id, role }) =>
      h("button", { value: key, title: role, onclick: () => become(key) }, avatar(id), nameOf(id)),
    ),
  );
  for (const button of find("#personas").children) button.ariaPressed = button.value === persona;
  const me = personas.find(({ key }) => key === persona);
  find("#profile-email").hidden = !me.profile_email;
  find("#profile-email span").textContent = `${me.profile_email} is on my profile`;
  redraw(find("#profile-email input"), me, () => void (find("#profile-email input").checked = me.email_shown));
}

function drawPlaces({ channels: { dm } }) {
  for (const button of find("#places").children) button.ariaCurrent = button.dataset.place === looking.place;
  const received = dm.messages.flatMap((message) => [message, ...message.replies]).filter((m) => m.from_bot).length;
  if (looking.place === "dm") looking.readUpTo[dm.id] = received;
  const unread = received - (looking.readUpTo[dm.id] ?? 0);
  Object.assign(find("#places b"), { hidden: unread <= 0, textContent: unread });
}

function drawChannels({ channels: { support, dm, managers } }) {
  find("#home").hidden = looking.place !== "home";
  find("#channel").hidden = looking.place === "home";
  const [channel, title, subtitle, empty] =
    looking.place === "dm"
      ? [dm, "Deskhand", `Direct messages with ${nameOf(dm.viewer)}`, "Only you and the bot see this."]
      : [support, "# support", "Customers ask here", "Ask anything, or pick something under Try this."];
  const status = channel === dm && dm.messages.at(-1)?.status;
  channelPane.draw({ channel, title, subtitle, empty, status, messages: channel.messages });
  managersPane.draw({
    channel: managers,
    title: "managers",
    subtitle: `Private. Here you are ${nameOf(managers.viewer)}.`,
    empty: "Refund requests and hand-offs arrive here. Customers never see this channel.",
    messages: managers.messages,
  });
}

function drawThread({ channels }) {
  const channel = Object.values(channels).find(({ id }) => id === looking.thread?.channel);
  const parent = channel?.messages.find(({ ts }) => ts === looking.thread.ts);
  const wasHidden = find("#thread").hidden;
  find("#thread").hidden = !parent || Boolean(looking.thread.onceReplied && !parent.replies.length);
  if (!parent) return threadPane.clear();
  threadPane.draw({
    channel,
    thread_ts: parent.ts,
    title: "Thread",
    subtitle: channel.kind === "im" ? "Direct messages" : `#${channel.name}`,
    messages: [{ ...parent, replies: [], status: "" }, ...parent.replies],
    status: parent.status,
  });
  if (wasHidden && !find("#thread").hidden) showPlace();
}

function tour(steps) {
  const entries = steps.map((step, index) => [
    step.section !== steps[index - 1]?.section && h("h3", {}, step.section),
    h(`button.${step.do ? "do" : step.where}`, { onclick: () => takeStep(step) }, step.label),
  ]);
  return [h("h2", {}, "Try this"), entries];
}

async function takeStep(step) {
  if (step.do) return act("take_step", { label: step.label });
  if (step.persona !== session.persona) await become(step.persona);
  if (step.where === "managers") return find("#managers").scrollIntoView();
  const inThread = step.where === "thread" && looking.thread?.channel === session.state.channels.support.id;
  if (!inThread) goTo("support");
  (inThread ? threadPane : channelPane).say(step.label);
}

// A link to a message opens its thread here; any other link opens in a new tab.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]:not([download])");
  if (!link) return;
  link.target = "_blank";
  if (!link.href.startsWith(`${session.state.slack_url}/archives/`)) return;
  event.preventDefault();
  const { pathname, searchParams } = new URL(link.href);
  const [, channel, seconds, micros] = pathname.match(/archives\/(\w+)\/p(\d+)(\d{6})/);
  onOpenThread(channel, searchParams.get("thread_ts") ?? `${seconds}.${micros}`);
});
for (const button of find("#places").children) button.onclick = () => goTo(button.dataset.place);
find("#profile-email input").onchange = (event) => act("show_email", { shown: event.target.checked });
become(recall("persona") ?? "jordan");
