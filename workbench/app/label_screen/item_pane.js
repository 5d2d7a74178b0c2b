// The conversation on screen: where it opens, the step that the keys are on, and the step that is marked.

const MARGIN = 8;
const STEPS_IN_FIRST_FRAME = 7;
const REST_AFTER_MS = 100;
const numberOf = (step) => Number(step.dataset.step);

class ItemPane {
  raw = false;
  cursor = null; // the element of the step that the keys are on
  marked = null; // the number of the marked step

  constructor({ item, passages, aside, remarks }) {
    Object.assign(this, { pane: item, passages, aside, remarks });
  }

  setQuestion(question, item) {
    if (this.pane.classList.contains("whole") !== question.is_about_whole) this.scrollToStart();
    this.pane.classList.toggle("whole", question.is_about_whole);
    this.remarks.innerHTML = item?.footer_html ?? "";
  }

  paint(item) {
    const { pane, passages } = this;
    this.cursor = null;
    pane.hidden = !item;
    pane.innerHTML = (this.raw ? item?.raw_html : item?.html) ?? "";
    pane.dataset.id = item?.id ?? "";
    pane.classList.toggle("raw", this.raw);
    passages.innerHTML = item?.passages_html ?? "";
    this.aside.classList.toggle("wide", Boolean(item?.passages_html));
    this.placePassages();
    this.scrollToStart();
  }

  scrollToStart() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => {
      // Laying out all of a long run would hold up its first frame, so the steps out of view come just after.
      const deferred = this.stepsOutOfView();
      const show = (isAll) => {
        for (const step of deferred) step.hidden = !isAll;
        this.pane.scrollTop = this.startingPoint();
      };
      show(false);
      this.passages.scrollTop = 0;
      if (deferred.length) setTimeout(() => show(true), REST_AFTER_MS);
    });
  }

  stepsOutOfView() {
    const steps = [...this.pane.querySelectorAll(".steps > .step")];
    if (this.marked) return [];
    if (this.pane.classList.contains("whole")) return steps.slice(STEPS_IN_FIRST_FRAME);
    return steps.slice(0, -STEPS_IN_FIRST_FRAME);
  }

  // With no room beside the answer, they follow it.
  placePassages(isNarrow = this.isNarrow) {
    const parent = isNarrow ? this.pane : this.aside;
    this.isNarrow = isNarrow;
    if (this.passages.parentElement !== parent) parent.append(this.passages);
  }

  // An answer opens at its question, or further down if that shows more of it.
  startingPoint() {
    const { pane } = this;
    const mark = pane.querySelector(".mark");
    if (mark) return this.top(mark) - pane.clientHeight / 3;
    if (pane.classList.contains("whole")) return 0;
    const bubbles = [...pane.querySelectorAll(".user, .final")];
    const answer = bubbles.find((bubble) => bubble.matches(".final"));
    if (!answer) return this.top(bubbles.at(-1));
    const question = bubbles[bubbles.indexOf(answer) - 1];
    const hidden = this.top(answer) + answer.offsetHeight + 2 * MARGIN - pane.clientHeight;
    return hidden > 0 ? Math.max(this.top(question), Math.min(hidden, this.top(answer))) : 0;
  }

  // How far the pane must be scrolled to have this element at its top.
  top(part) {
    if (!part) return 0;
    return part.getBoundingClientRect().top - this.pane.getBoundingClientRect().top + this.pane.scrollTop - MARGIN;
  }

  // Steps

  showNumbers() {
    this.pane.querySelector(".steps")?.classList.add("numbered");
  }

  // From a step that is out of view, or from none, it goes to the first step in view.
  moveCursor(by) {
    this.showNumbers();
    const steps = [...this.pane.querySelectorAll(".step")].sort((a, b) => numberOf(a) - numberOf(b));
    const inView = steps.filter((step) => this.isInView(step));
    const next = inView.includes(this.cursor) ? steps[steps.indexOf(this.cursor) + by] : inView[0];
    if (!next) return;
    this.cursor?.classList.remove("cursor");
    this.cursor = next;
    next.classList.add("cursor");
    const top = this.top(next);
    const bottomInView = top + next.offsetHeight + 2 * MARGIN - this.pane.clientHeight;
    this.pane.scrollTop = Math.min(top, Math.max(this.pane.scrollTop, bottomInView));
  }

  isInView(step) {
    const [box, frame] = [step.getBoundingClientRect(), this.pane.getBoundingClientRect()];
    return box.bottom > frame.top + 2 * MARGIN && box.top < frame.bottom;
  }

  // Those of the step that the keys are on, or else all.
  toggleFolds() {
    const folds = [...(this.cursor ?? this.pane).querySelectorAll("details")];
    const open = folds.some((fold) => !fold.open);
    for (const fold of folds) fold.open = open;
  }

  paintMark(text) {
    const step = this.pane.querySelector(`[data-step="${this.marked}"]`);
    const mark = this.pane.querySelector(".mark");
    this.pane.classList.toggle("markable", Boolean(text));
    if (mark?.parentElement === step) return;
    mark?.remove();
    step?.firstElementChild.after(element("b", { className: "mark" }, text));
  }
}
