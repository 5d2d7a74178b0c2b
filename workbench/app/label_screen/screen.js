// Puts the screen's parts together. It paints from the buffer at once, and talks to the server in the background.

const GUARD_MS = 300; // a press this soon after a new item was meant for the one before
const IDLE_MS = 10 * 60 * 1000; // then the buffered items go back to the others
const SKIP = { value: "skip", label: "Skip", keys: ["s"], tone: "quiet" };

class LabellingScreen {
  shownAt = Infinity;
  activeAt = Date.now();
  stop = new AbortController();

  constructor(root, scope) {
    this.root = root;
    this.parts = Object.fromEntries([...root.querySelectorAll("[id]")].map((part) => [part.id, part]));
    this.outbox = new Outbox(scope);
    this.drafts = new ReasonDrafts(this, scope);
    this.pane = new ItemPane(this.parts);
    this.reason = new ReasonBox(this.parts.reason, () => root.textContent);
    this.controls = new Controls(this);
    this.actions = new Actions(this);
    this.keyboard = new Keyboard(this);
    this.listen();
    this.timer = setInterval(() => this.tick(), 500);
    this.controls.fit();
  }

  listen() {
    const on = (target, type, act) => target.addEventListener(type, act, { capture: true, signal: this.stop.signal });
    const { actions, keyboard, parts } = this;
    on(document, "keydown", (event) => keyboard.onKey(event));
    for (const type of ["keydown", "pointermove", "wheel"]) on(document, type, () => (this.activeAt = Date.now()));
    on(document, "pointerdown", () => (keyboard.typingElsewhere = false));
    on(parts.undo, "click", (event) => actions.undo(event));
    on(parts.back, "click", () => actions.move(-1));
    on(parts.forward, "click", () => actions.move(1));
    on(parts.raw, "click", () => actions.toggleRaw());
    on(parts.help, "click", () => parts.keys.togglePopover());
    on(parts.save, "click", (event) => actions.saveReason(event));
    on(parts.step, "click", () => actions.startOrClearMark());
    on(parts.item, "mousedown", (event) => actions.markClicked(event));
    on(parts.reason, "input", () => {
      this.reason.edited();
      this.drafts.keep(this.shown);
    });
    on(parts.notice, "click", () => this.tell(""));
  }

  tick() {
    if (!this.root.isConnected) {
      this.stop.abort();
      clearInterval(this.timer);
      delete this.root.screen;
      return;
    }
    this.connection.tick({ hurry: this.outbox.entries().length > 0 });
    this.controls.paintStatus();
    this.controls.fit();
  }

  // The question that is asked of an item, and its options.

  questionOf(item) {
    return this.instructions.questions[item?.question ?? 0];
  }

  optionsOf(item) {
    return [...this.questionOf(item).options, SKIP];
  }

  chosenFor(item) {
    return this.optionsOf(item).find(({ value }) => value === item?.answer?.choice);
  }

  get markingOption() {
    return this.optionsOf(this.buffer.current).find(({ step_mark }) => step_mark);
  }

  // The server

  request() {
    const outbox = this.outbox.entries();
    const idle = Date.now() - this.activeAt > IDLE_MS;
    if (idle) this.buffer.keep((item) => item.answer);
    return {
      selection: this.selection,
      holder: holderName(),
      want: idle ? 0 : this.buffer.want,
      held: idsOf([...(idle ? [] : this.buffer.open), ...outbox.slice(-1000)]),
      seen: idsOf(this.buffer.items.filter((item) => item.answer?.choice === SKIP.value)),
      outbox: outbox.slice(0, 100),
    };
  }

  receive({ selection, instructions, reply, leaseSeconds }, send) {
    this.follow(selection, instructions);
    for (const [uid, refusal] of Object.entries(reply?.receipts ?? {})) this.settle(uid, refusal);
    // After a long silence, others may have been given the items fetched ahead.
    const lapsed = Date.now() - this.connection.heardAt > leaseSeconds * 1000;
    const request = this.connection.answeredBy(reply);
    if (request) {
      if (lapsed) this.buffer.keep((item) => item.answer);
      if (request.want) this.exhausted = reply.exhausted;
      this.buffer.take(reply.items);
      this.delay = reply.delay;
    }
    this.controls.paintMeters();
    this.paint();
    this.connection.connect(send);
  }

  follow(selection, instructions) {
    const before = selection === this.selection ? this.instructions.questions : null;
    const changed = (field) => instructions.questions.find((question, n) => question[field] !== before[n][field]);
    this.instructions = instructions;
    const reworded = before && changed("version");
    if (reworded) {
      this.tell(`The definition has changed. Read “${reworded.title}” again before you go on.`);
      this.parts.guide.open = true;
      this.guard();
    }
    if (before && !changed("meaning")) return;
    this.selection = selection;
    this.buffer = new ItemBuffer();
    this.connection = new Connection(() => this.request());
    this.exhausted = false;
  }

  settle(uid, refusal) {
    this.outbox.remove(uid);
    if (!refusal) return;
    this.tell(`A ${this.instructions.noun} was not saved. ${refusal}`);
    const item = this.buffer.items.find(({ answer }) => answer?.uid === uid);
    if (item) item.answer = undefined;
  }

  // The page

  paint() {
    const item = this.buffer.current;
    if (item !== this.shown) this.show(item);
    this.pane.paintMark(this.markingOption?.step_mark);
    this.controls.paint();
  }

  show(item) {
    // The next question on the same reading needs no guard, and keeps the reader's place.
    const isSameReading = item && item.id === this.shown?.id;
    const given = item && (this.drafts.of(item) ?? item.answer ?? item.prefill);
    this.shown = item;
    this.reason.reset(given?.reason ?? "", given?.choice);
    this.pane.marked = given?.step ?? null;
    this.pane.setQuestion(this.questionOf(item), item);
    if (!isSameReading) {
      this.pane.paint(item);
      this.guard();
    }
    if (item && !this.keyboard.isElsewhere) this.controls.takeFocus();
  }

  guard() {
    this.shownAt = Infinity;
    requestAnimationFrame(() => (this.shownAt = performance.now()));
  }

  tell(text) {
    this.parts.notice.textContent = text;
  }
}

export default function ({ parentElement, data, setStateValue }) {
  const root = parentElement.querySelector(".screen");
  root.screen ??= new LabellingScreen(root, data.scope);
  root.screen.receive(data, setStateValue);
}
