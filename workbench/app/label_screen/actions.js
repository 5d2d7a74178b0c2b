// What a labeller can do, by key or by click. An action returns what reverses it, where there is anything to reverse.

const HOW_TO_MARK = matchMedia("(hover: none) and (pointer: coarse)").matches
  ? "Tap the number of a step to mark it."
  : "Click the number of a step to mark it, or go there with J and K and press M.";

class Actions {
  chosenAt = -Infinity;
  undoneAt = -Infinity;

  constructor(screen) {
    this.screen = screen;
  }

  get buffer() {
    return this.screen.buffer;
  }

  choose(option, event) {
    const { screen } = this;
    const item = this.buffer.current;
    if (!item) return;
    const reason = screen.reason.textFor(option);
    const step = option.step_mark ? screen.pane.marked : null;
    if (option.needs_reason && !reason) return this.openReason(option, event);
    if (event.timeStamp - screen.shownAt < GUARD_MS) return;
    this.chosenAt = event.timeStamp;
    if ([TYPED, HOW_TO_MARK].includes(screen.parts.notice.textContent)) screen.tell("");
    const given = item.answer;
    const isSame = given?.choice === option.value && given.reason === reason && given.step === step;
    const restoreDraft = this.keepDraft();
    screen.drafts.forget(item);
    if (isSame || (given && option === SKIP)) {
      this.buffer.advance();
      this.showChange();
      return () => {
        this.goTo(item);
        restoreDraft();
      };
    }
    this.answer(item, { choice: option.value, reason, step });
    return () => {
      this.stepBack();
      restoreDraft();
    };
  }

  // Returns what puts the unsaved reason and mark back.
  keepDraft() {
    const { reason, pane } = this.screen;
    const [text, explains, marked] = [reason.input.value, reason.explains, pane.marked];
    return () => {
      reason.reset(text, explains);
      this.mark(marked);
    };
  }

  answer(item, answer) {
    this.buffer.answer(item, this.post(item, answer, item.answer));
    this.showChange();
  }

  post(item, { choice, reason = "", step = null }, replaced) {
    const { version } = this.screen.questionOf(item);
    const entry = { id: item.id, ticket: item.token, choice, reason, version };
    const uid = this.screen.outbox.add({ ...entry, step: step ?? undefined, replaces: replaced?.uid });
    return { uid, choice, reason, step };
  }

  undo(event) {
    const last = this.buffer.history.at(-1);
    if (!last || event.timeStamp - this.undoneAt < GUARD_MS) return;
    this.undoneAt = event.timeStamp;
    const { item } = last;
    const { answer } = item;
    this.stepBack();
    return answer && (() => this.answer(item, answer));
  }

  stepBack() {
    const last = this.buffer.history.at(-1);
    if (!last) return;
    const { item, before } = last;
    const needsUndo = !before || before.choice === SKIP.value; // a skip takes nothing back by itself
    if (needsUndo) this.post(item, { choice: "undo" }, item.answer);
    if (before) last.before = this.post(item, before, needsUndo ? null : item.answer);
    this.buffer.undo();
    this.showChange();
  }

  showChange() {
    this.screen.show(this.buffer.current);
    this.screen.paint();
    this.screen.connection.sync();
  }

  // The reason

  openReason(option, event) {
    this.screen.reason.open(option, event);
    this.screen.paint();
  }

  saveReason(event) {
    const { screen } = this;
    const item = this.buffer.current;
    const option = screen.reason.pending ?? this.typedOption ?? screen.chosenFor(item);
    if (option) this.choose(option, event);
    else this.leaveReason();
  }

  leaveReason() {
    this.screen.reason.pending = null;
    this.screen.parts.item.focus({ preventScroll: true });
    this.screen.paint();
  }

  // The option that any text is for, where there is only one.
  get typedOption() {
    return this.screen.optionsOf(this.buffer.current).find(({ takes_typing }) => takes_typing);
  }

  // The step

  mark(number) {
    const { screen } = this;
    const before = screen.pane.marked;
    if (!screen.markingOption) return;
    screen.pane.marked = number;
    if (screen.parts.notice.textContent === HOW_TO_MARK) screen.tell("");
    screen.paint();
    return () => this.mark(before);
  }

  toggleMark(number) {
    return this.mark(number === this.screen.pane.marked ? null : number);
  }

  markCurrent() {
    const { pane } = this.screen;
    if (pane.cursor) return this.toggleMark(numberOf(pane.cursor));
    pane.moveCursor(1);
  }

  markClicked(event) {
    if (event.button !== 0 || !event.target.matches(".number")) return;
    event.preventDefault(); // the reason box keeps the focus
    this.toggleMark(numberOf(event.target.parentElement));
  }

  startOrClearMark() {
    if (this.screen.pane.marked) return this.mark(null);
    this.screen.pane.showNumbers();
    this.screen.tell(HOW_TO_MARK);
  }

  // Looking around

  move(by) {
    this.buffer.move(by);
    this.screen.paint();
    if (this.buffer.want) this.screen.connection.sync();
  }

  goTo(item) {
    this.buffer.current = item;
    this.screen.paint();
  }

  toggleRaw() {
    const { pane, parts } = this.screen;
    parts.raw.ariaPressed = pane.raw = !pane.raw;
    pane.paint(this.buffer.current);
    this.screen.paint();
    return () => this.toggleRaw();
  }
}
