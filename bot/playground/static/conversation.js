// A pane with messages and a box to write in: a channel, direct messages or a thread.
import { h, redrawList } from "./dom.js";
import { drawMessage } from "./message.js";
import { act, encodeFiles, keep, nameOf, recall } from "./session.js";

export class Conversation {
  constructor(pane, { onSent, onOpenThread, onClose }) {
    pane.append(document.querySelector("#conversation").content.cloneNode(true));
    Object.assign(this, { pane, onSent, onOpenThread });
    Object.assign(this.part(".close"), { hidden: !onClose, onclick: onClose });
    const [form, box, picker] = ["form", "textarea", "[type=file]"].map((name) => this.part(name));
    picker.onchange = () => {
      this.part(".attached").textContent = [...picker.files].map((file) => file.name).join(", ");
    };
    form.onreset = () => this.part(".attached").replaceChildren();
    box.oninput = () => keep(this.draft, box.value);
    box.onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      form.requestSubmit();
    };
    form.onsubmit = async (event) => {
      event.preventDefault();
      const text = box.value.trim();
      if (!text && !picker.files.length) return;
      const files = encodeFiles(picker);
      const { draft } = this;
      keep(draft, "");
      form.reset();
      if (await this.say(text, await files)) return;
      keep(draft, recall(draft) || text);
      box.value = recall(this.draft) ?? "";
    };
  }

  part(selector) {
    return this.pane.querySelector(selector);
  }

  async say(text, files = {}) {
    const { channel, thread_ts } = this;
    this.part(".scroll").scrollTop = 0;
    const sent = await act("say", { channel: channel.id, thread_ts, text, files });
    if (sent) this.onSent?.(channel, sent.ts);
    return sent;
  }

  clear() {
    this.part(".messages").replaceChildren();
  }

  draw({ channel, thread_ts, title, subtitle, messages, status, empty }) {
    // Unsent words belong to one person in one place.
    const draft = `draft ${channel.viewer} ${channel.id} ${thread_ts ?? ""}`;
    if (draft !== this.draft) {
      this.part(".scroll").scrollTop = 0;
      this.part("form").reset();
      this.part("textarea").value = recall(draft) ?? "";
    }
    Object.assign(this, { channel, thread_ts, draft });
    this.part("h2").textContent = title;
    this.part("header p").textContent = subtitle;
    this.part(".status").textContent = status ? `${status}…` : "";
    const prompt = `${thread_ts ? "Reply" : "Write"} as ${nameOf(channel.viewer)}`;
    Object.assign(this.part("textarea"), { placeholder: prompt, ariaLabel: prompt });
    redrawList(this.part(".messages"), messages.length ? messages : [{ empty }], (message) => {
      if (message.empty) return h("p.empty", {}, message.empty);
      return drawMessage(message, this.onOpenThread && (() => this.onOpenThread(channel.id, message.ts)));
    });
  }
}
