// Paints from the buffer at once, and talks to the server in the background.

const GUARD_MS = 300; // a press this soon after a new item was meant for the one before
const IDLE_MS = 10 * 60 * 1000; // then the buffered items go back to the others
const LEAST_AREA = 800 * 450;
const TOOLBAR_HEIGHT = 64;
const MARGIN = 8;
const SKIP = { value: "skip", label: "Skip", keys: ["s"], tone: "quiet" };
const TYPED = "That looked like typing, so shortcuts are ignored until you pause. To write a reason, press R or click its box first.";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

class LabellingScreen {
  shownAt = Infinity;
  chosenAt = -Infinity;
  undoneAt = -Infinity;
  activeAt = Date.now();
  raw = false;
  typing = new Typing();

  constructor(root, scope) {
    this.root = root;
    this.outbox = new Outbox(scope);
    this.parts = Object.fromEntries([...root.querySelectorAll("[id]")].map((part) => [part.id, part]));
    this.stop = new AbortController();
    const on = (target, type, act) => target.addEventListener(type, act, { capture: true, signal: this.stop.signal });
    const { undo, back, forward, raw, help, save, notice } = this.parts;
    on(document, "keydown", (event) => this.onKey(event));
    for (const type of ["keydown", "pointermove", "wheel"]) on(document, type, () => (this.activeAt = Date.now()));
    on(document, "pointerdown", () => (this.typingElsewhere = false));
    on(undo, "click", (event) => this.undo(event));
    on(back, "click", () => this.move(-1));
    on(forward, "click", () => this.move(1));
    on(raw, "click", () => this.toggleRaw());
    on(help, "click", () => this.parts.keys.togglePopover());
    on(save, "click", (event) => this.saveReason(event));
    on(notice, "click", () => this.tell(""));
    this.timer = setInterval(() => this.tick(), 500);
    this.fit();
  }

  tick() {
    if (!this.root.isConnected) {
      this.stop.abort();
      clearInterval(this.timer);
      delete this.root.screen;
      return;
    }
    this.connection.tick({ hurry: this.outbox.entries().length > 0 });
    this.paintStatus();
    this.fit();
  }

  // The server

  request() {
    const outbox = this.outbox.entries();
    const idle = Date.now() - this.activeAt > IDLE_MS;
    if (idle) this.buffer.keep((item) => item.answer);
    const ids = (items) => items.map(({ id }) => id);
    return {
      selection: this.selection,
      holder: holderName(),
      want: idle ? 0 : this.buffer.want,
      held: ids([...(idle ? [] : this.buffer.open), ...outbox.slice(-1000)]),
      seen: ids(this.buffer.items.filter((item) => item.answer?.choice === SKIP.value)),
      outbox: outbox.slice(0, 100),
    };
  }

  receive({ selection, instructions, reply, leaseSeconds }, send) {
    const before = this.instructions;
    const sameSelection = selection === this.selection;
    this.instructions = instructions;
    if (sameSelection && instructions.version !== before.version) {
      this.tell("The definition has changed. Read it again before you go on.");
      this.parts.guide.open = true;
      this.guard();
    }
    if (!sameSelection || instructions.meaning !== before.meaning) {
      Object.assign(this, { selection, buffer: new ItemBuffer(), connection: new Connection(() => this.request()), exhausted: false });
    }
    for (const [uid, refusal] of Object.entries(reply?.receipts ?? {})) this.settle(uid, refusal);
    // After a long silence, others may have been given the items fetched ahead.
    const lapsed = Date.now() - this.connection.heardAt > leaseSeconds * 1000;
    const request = this.connection.answeredBy(reply);
    if (request) {
      if (lapsed) this.buffer.keep((item) => item.answer);
      if (request.want) this.exhausted = reply.items.length < request.want;
      this.buffer.take(reply.items);
      this.delay = reply.delay;
    }
    this.paintInstructions();
    this.paint();
    this.connection.connect(send);
  }

  settle(uid, refusal) {
    this.outbox.remove(uid);
    if (!refusal) return;
    this.tell(`A label was not saved. ${refusal}`);
    const item = this.buffer.items.find(({ answer }) => answer?.uid === uid);
    if (item) item.answer = undefined;
  }

  post(item, choice, reason) {
    const uid = this.outbox.add({ id: item.id, ticket: item.token, choice, reason, version: this.instructions.version });
    return { uid, choice, reason };
  }

  // The labeller

  get options() {
    return [...this.instructions.options, SKIP];
  }

  chosenFor(item) {
    return this.options.find(({ value }) => value === item?.answer?.choice);
  }

  onKey(event) {
    if (!this.root.isConnected || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const target = event.composedPath()[0];
    const act = target === this.parts.reason ? this.whileTyping(event) : this.shortcut(event, target);
    if (!act) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) act();
  }

  whileTyping(event) {
    // The key that opened the reason box may still be held down.
    if (event.repeat && event.key === this.heldKey) return () => {};
    this.heldKey = null;
    this.typing = new Typing();
    event.stopPropagation();
    return { Enter: () => this.saveReason(event), Escape: () => this.leaveReason() }[event.key];
  }

  shortcut(event, target) {
    const elsewhere = target.closest?.("input, textarea, select, [role=listbox], [role=dialog]");
    this.typingElsewhere = elsewhere && event.key !== "Enter";
    if (elsewhere) return null;
    this.heldKey = event.key;
    const act = this.actionFor(event);
    const isText = event.key.length === 1 || event.key === "Backspace";
    if (isText && this.typing.catches(event, Boolean(act))) return () => this.refuseTyping();
    return act && (() => this.perform(act));
  }

  // An action returns what reverses it, where there is anything to reverse.
  actionFor(event) {
    const key = event.key.toLowerCase();
    const option = this.options.find(({ keys }) => keys.includes(key));
    if (option) return () => this.choose(option, event);
    // The R of "promises" comes too soon after a choice to be meant for the next item.
    if (key === "r" && event.timeStamp - this.chosenAt < GUARD_MS) return null;
    return {
      u: () => this.undo(event),
      r: () => this.parts.reason.focus(),
      v: () => this.toggleRaw(),
      "?": () => this.parts.keys.togglePopover(),
      arrowleft: () => this.move(-1),
      arrowright: () => this.move(1),
    }[key];
  }

  perform(act) {
    const reverse = act();
    if (typeof reverse === "function") this.typing.reversals.push(reverse);
  }

  refuseTyping() {
    this.typing.takeBack();
    this.tell(TYPED);
  }

  choose(option, event) {
    const item = this.buffer.current;
    if (!item) return;
    let reason = this.parts.reason.value.trim().toWellFormed();
    if (reason === item.answer?.reason && option.value !== item.answer.choice) {
      reason = this.parts.reason.value = ""; // it explained the other choice
    }
    if (option.needs_reason && !reason) {
      this.pending = option;
      this.parts.reason.focus();
      return this.paint();
    }
    if (event.timeStamp - this.shownAt < GUARD_MS) return;
    const same = option.value === item.answer?.choice && reason === item.answer.reason;
    this.chosenAt = event.timeStamp;
    if (this.parts.notice.textContent === TYPED) this.tell("");
    if (same || (option === SKIP && item.answer)) {
      this.buffer.advance();
      this.showChange();
      return () => this.returnTo(item);
    }
    this.answer(item, option.value, reason);
    return () => {
      this.stepBack();
      this.parts.reason.value = reason;
    };
  }

  answer(item, choice, reason) {
    this.buffer.answer(item, this.post(item, choice, reason));
    this.showChange();
  }

  returnTo(item) {
    this.buffer.current = item;
    this.paint();
  }

  showChange() {
    this.shown = undefined;
    this.paint();
    this.connection.sync();
  }

  saveReason(event) {
    const option = this.pending ?? this.chosenFor(this.buffer.current);
    if (option) this.choose(option, event);
    else this.leaveReason();
  }

  leaveReason() {
    this.pending = null;
    this.parts.item.focus({ preventScroll: true });
    this.paint();
  }

  undo(event) {
    const step = this.buffer.steps.at(-1);
    if (!step || event.timeStamp - this.undoneAt < GUARD_MS) return;
    this.undoneAt = event.timeStamp;
    const { item } = step;
    const { answer } = item;
    this.stepBack();
    return answer && (() => this.answer(item, answer.choice, answer.reason));
  }

  stepBack() {
    const step = this.buffer.steps.at(-1);
    if (!step) return;
    const { item, before } = step;
    if (!before || before.choice === "skip") this.post(item, "undo", "");
    if (before) step.before = this.post(item, before.choice, before.reason);
    this.buffer.undo();
    this.showChange();
  }

  move(by) {
    this.buffer.move(by);
    this.paint();
    if (this.buffer.want) this.connection.sync();
  }

  toggleRaw() {
    this.raw = !this.raw;
    this.parts.raw.ariaPressed = this.raw;
    this.paintItem();
    return () => this.toggleRaw();
  }

  // The page

  // Fill the window below the page's own controls. Where that leaves too little, fill all of it.
  fit() {
    const page = document.querySelector("[data-testid=stMain]");
    const above = Math.round(this.root.getBoundingClientRect().top + (page?.scrollTop ?? 0));
    this.cramped = (document.documentElement.clientHeight - above) * this.root.clientWidth < LEAST_AREA;
    this.root.style.setProperty("--above", `${this.cramped ? TOOLBAR_HEIGHT : above}px`);
  }

  guard() {
    this.shownAt = Infinity;
    requestAnimationFrame(() => (this.shownAt = performance.now()));
  }

  takeFocus() {
    // Letters meant for the search box or a picker's open list must not turn into labels.
    if (this.typingElsewhere || document.activeElement?.matches("input[aria-expanded=true]")) return;
    this.parts.item.focus({ preventScroll: true });
    if (this.cramped) this.root.scrollIntoView({ block: "end" });
  }

  tell(text) {
    this.parts.notice.textContent = text;
  }

  paint() {
    const { current: item, items, steps } = this.buffer;
    const { reason, item: pane, save, empty, given, undo, back, choices } = this.parts;
    pane.hidden = reason.disabled = !item;
    if (item !== this.shown) {
      this.shown = item;
      this.pending = null;
      reason.value = item?.answer?.reason ?? "";
      this.paintItem();
      this.guard();
      if (item) this.takeFocus();
    }
    const chosen = this.chosenFor(item);
    const last = this.chosenFor(steps.at(-1)?.item);
    empty.hidden = Boolean(item);
    empty.textContent = this.exhausted ? this.instructions.when_empty : "Loading…";
    if (chosen) given.textContent = `You chose ${chosen.label}`;
    else given.textContent = last ? `Last: ${last.label}` : "";
    reason.placeholder = this.pending ? `Why ${this.pending.label}? One sentence, then Enter` : "Reason, in one sentence";
    save.hidden = !this.pending && !chosen;
    undo.disabled = !steps.length;
    back.disabled = !items.length || item === items[0];
    for (const button of choices.children) {
      button.disabled = !item;
      button.ariaPressed = button.value === (this.pending ?? chosen)?.value;
    }
    this.paintStatus();
  }

  paintItem() {
    const { item: pane, passages, remarks } = this.parts;
    const item = this.buffer.current;
    pane.innerHTML = (this.raw ? item?.raw_html : item?.html) ?? "";
    pane.dataset.id = item?.id ?? "";
    pane.classList.toggle("raw", this.raw);
    passages.innerHTML = item?.passages_html ?? "";
    passages.parentElement.classList.toggle("wide", Boolean(item?.passages_html));
    remarks.innerHTML = item?.footer_html ?? "";
    // A long conversation opens at its last question, or further down if that shows more of the answer.
    requestAnimationFrame(() => {
      const question = [...pane.querySelectorAll(".user")].at(-1);
      const answer = pane.querySelector(".final");
      const top = (bubble) => (bubble?.offsetTop ?? 0) - MARGIN;
      const hidden = answer ? top(answer) + answer.offsetHeight + 2 * MARGIN - pane.clientHeight : Infinity;
      pane.scrollTop = hidden > 0 ? Math.max(top(question), Math.min(hidden, top(answer))) : 0;
      passages.scrollTop = 0;
    });
  }

  paintStatus() {
    const waiting = this.outbox.entries().length;
    const trouble = this.connection.silent ? "The server is not answering." : waiting && this.delay;
    const kept = waiting ? ` ${waiting} kept in this browser, to be saved as soon as possible.` : " All saved.";
    const { status } = this.parts;
    let [state, text] = ["saved", "All saved"];
    if (trouble) [state, text] = ["trouble", trouble + kept];
    else if (waiting) [state, text] = ["saving", "Saving…"];
    if (status.textContent !== text) status.textContent = text;
    status.className = state;
  }

  paintInstructions() {
    const { meters, when_empty, ...rest } = this.instructions;
    const { title, definition, choices, shortcuts } = this.parts;
    this.parts.meters.replaceChildren(
      ...meters.map(({ label, done, total }) => {
        const count = done.toLocaleString() + (total === null ? "" : ` of ${total.toLocaleString()}`);
        const bar = total === null ? [] : [element("progress", { value: done, max: total, ariaLabel: label })];
        return element("span", {}, `${label} `, element("b", {}, count), ...bar);
      }),
    );
    if (JSON.stringify(rest) === this.painted) return;
    this.painted = JSON.stringify(rest);
    title.textContent = rest.title;
    definition.innerHTML = rest.guide_html;
    const kbd = (key) => element("kbd", { ariaHidden: true }, key.toUpperCase());
    choices.replaceChildren(
      ...this.options.map((option) => {
        const onclick = (event) => this.choose(option, event);
        return element("button", { value: option.value, className: option.tone, onclick }, option.label, kbd(option.keys[0]));
      }),
    );
    shortcuts.replaceChildren(
      ...this.options.flatMap(({ keys, label }) => [element("dt", {}, ...keys.map(kbd)), element("dd", {}, label)]),
    );
  }
}

export default function ({ parentElement, data, setStateValue }) {
  const root = parentElement.querySelector(".screen");
  root.screen ??= new LabellingScreen(root, data.scope);
  root.screen.receive(data, setStateValue);
}
