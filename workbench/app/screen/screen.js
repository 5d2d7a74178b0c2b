// Paints from the hand at once, and talks to the server in the background.

const GUARD_MS = 300; // a press this soon after a new card was meant for the one before
const IDLE_MS = 10 * 60 * 1000; // then the cards in hand go back to the others
const LEAST_AREA = 800 * 500;
const TOOLBAR_HEIGHT = 64;
const SKIP = { value: "skip", label: "Skip", keys: ["s"], tone: "quiet" };

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

class LabellingScreen {
  shownAt = Infinity;
  undoneAt = -Infinity;
  activeAt = Date.now();
  raw = false;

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
    this.line.tick({ hurry: this.outbox.entries().length > 0 });
    this.paintStatus();
    this.fit();
  }

  // The server

  request() {
    const outbox = this.outbox.entries();
    const idle = Date.now() - this.activeAt > IDLE_MS;
    if (idle) this.hand.keep((card) => card.answer);
    const ids = (cards) => cards.map(({ id }) => id);
    return {
      deck: this.deck,
      holder: holderName(),
      want: idle ? 0 : this.hand.want,
      held: ids([...(idle ? [] : this.hand.open), ...outbox.slice(-1000)]),
      seen: ids(this.hand.cards.filter((card) => card.answer?.choice === SKIP.value)),
      outbox: outbox.slice(0, 100),
    };
  }

  receive({ deck, brief, reply, claimSeconds }, send) {
    const before = this.brief;
    const sameDeck = deck === this.deck;
    this.brief = brief;
    if (sameDeck && brief.version !== before.version) {
      this.tell("The definition has changed. Read it again before you go on.");
      this.parts.guide.open = true;
      this.guard();
    }
    if (!sameDeck || brief.meaning !== before.meaning) {
      Object.assign(this, { deck, hand: new Hand(), line: new Line(() => this.request()), exhausted: false });
    }
    for (const [uid, refusal] of Object.entries(reply?.receipts ?? {})) this.settle(uid, refusal);
    // After a long silence, others may have been given the cards fetched ahead.
    const lapsed = Date.now() - this.line.heardAt > claimSeconds * 1000;
    const request = this.line.answeredBy(reply);
    if (request) {
      if (lapsed) this.hand.keep((card) => card.answer);
      if (request.want) this.exhausted = reply.cards.length < request.want;
      this.hand.take(reply.cards);
      this.delay = reply.delay;
    }
    this.paintBrief();
    this.paint();
    this.line.connect(send);
  }

  settle(uid, refusal) {
    this.outbox.remove(uid);
    if (!refusal) return;
    this.tell(`A label was not saved. ${refusal}`);
    const card = this.hand.cards.find((each) => each.answer?.uid === uid);
    if (card) card.answer = undefined;
  }

  post(card, choice, reason) {
    const uid = this.outbox.add({ id: card.id, ticket: card.ticket, choice, reason, version: this.brief.version });
    return { uid, choice, reason };
  }

  // The labeller

  get options() {
    return [...this.brief.options, SKIP];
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
    event.stopPropagation();
    return { Enter: () => this.saveReason(event), Escape: () => this.leaveReason() }[event.key];
  }

  shortcut(event, target) {
    const elsewhere = target.closest?.("input, textarea, select, [role=listbox], [role=dialog]");
    this.typingElsewhere = elsewhere && event.key !== "Enter";
    if (elsewhere) return null;
    this.heldKey = event.key;
    const key = event.key.toLowerCase();
    const option = this.options.find(({ keys }) => keys.includes(key));
    if (option) return () => this.choose(option, event);
    return {
      u: () => this.undo(event),
      r: () => this.parts.reason.focus(),
      v: () => this.toggleRaw(),
      "?": () => this.parts.keys.togglePopover(),
      arrowleft: () => this.move(-1),
      arrowright: () => this.move(1),
    }[key];
  }

  choose(option, event) {
    const card = this.hand.current;
    if (!card) return;
    let reason = this.parts.reason.value.trim().toWellFormed();
    if (reason === card.answer?.reason && option.value !== card.answer.choice) {
      reason = this.parts.reason.value = ""; // it explained the other choice
    }
    if (option.needs_reason && !reason) {
      this.pending = option;
      this.parts.reason.focus();
      return this.paint();
    }
    if (event.timeStamp - this.shownAt < GUARD_MS) return;
    const same = option.value === card.answer?.choice && reason === card.answer.reason;
    if (same || (option === SKIP && card.answer)) this.hand.advance();
    else this.hand.answer(this.post(card, option.value, reason));
    this.shown = undefined;
    this.paint();
    this.line.sync();
  }

  saveReason(event) {
    const option = this.pending ?? this.options.find(({ value }) => value === this.hand.current?.answer?.choice);
    if (option) this.choose(option, event);
    else this.leaveReason();
  }

  leaveReason() {
    this.pending = null;
    this.parts.item.focus({ preventScroll: true });
    this.paint();
  }

  undo(event) {
    const step = this.hand.steps.at(-1);
    if (!step || event.timeStamp - this.undoneAt < GUARD_MS) return;
    this.undoneAt = event.timeStamp;
    const { card, before } = step;
    if (!before || before.choice === "skip") this.post(card, "undo", "");
    if (before) step.before = this.post(card, before.choice, before.reason);
    this.hand.undo();
    this.shown = undefined;
    this.paint();
    this.line.sync();
  }

  move(by) {
    this.hand.move(by);
    this.paint();
    if (this.hand.want) this.line.sync();
  }

  toggleRaw() {
    this.raw = !this.raw;
    this.parts.raw.ariaPressed = this.raw;
    this.paintCard();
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
    const { current: card, cards, steps } = this.hand;
    const { reason, item, save, empty, given, undo, back, choices } = this.parts;
    item.hidden = reason.disabled = !card;
    if (card !== this.shown) {
      this.shown = card;
      this.pending = null;
      reason.value = card?.answer?.reason ?? "";
      this.paintCard();
      this.guard();
      if (card) this.takeFocus();
    }
    const chosen = this.options.find(({ value }) => value === card?.answer?.choice);
    empty.hidden = Boolean(card);
    empty.textContent = this.exhausted ? this.brief.when_empty : "Loading…";
    given.textContent = chosen ? `You chose ${chosen.label}` : "";
    reason.placeholder = this.pending ? `Why ${this.pending.label}? One sentence, then Enter` : "Reason, in one sentence";
    save.hidden = !this.pending && !chosen;
    undo.disabled = !steps.length;
    back.disabled = !cards.length || card === cards[0];
    for (const button of choices.children) {
      button.disabled = !card;
      button.ariaPressed = button.value === (this.pending ?? chosen)?.value;
    }
    this.paintStatus();
  }

  paintCard() {
    const { item } = this.parts;
    const card = this.hand.current;
    item.innerHTML = card ? (this.raw ? card.raw_html : card.html) : "";
    item.dataset.id = card?.id ?? "";
    item.classList.toggle("raw", this.raw);
    // A long conversation opens at its end, with the last question in view where there is room.
    requestAnimationFrame(() => {
      const top = (selector) => [...item.querySelectorAll(selector)].at(-1)?.offsetTop ?? 0;
      const overflows = top(".final") > item.clientHeight * 0.6;
      item.scrollTop = overflows ? Math.max(top(".user") - 12, top(".final") - item.clientHeight * 0.6) : 0;
    });
  }

  paintStatus() {
    const waiting = this.outbox.entries().length;
    const trouble = this.line.silent ? "The server is not answering." : waiting && this.delay;
    const kept = waiting ? ` ${waiting} kept in this browser, to be saved as soon as possible.` : " All saved.";
    const { status } = this.parts;
    const text = trouble ? trouble + kept : waiting ? "Saving…" : "All saved";
    if (status.textContent !== text) status.textContent = text;
    status.className = trouble ? "trouble" : waiting ? "saving" : "saved";
  }

  paintBrief() {
    const { meters, ...rest } = this.brief;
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
