// All that surrounds the conversation: the definition, the buttons, the counts and whether all is saved.

const LEAST_AREA = 800 * 450;
const NARROW_REM = 40; // as in screen.css
const TOOLBAR_HEIGHT = 64;

const scrollingPage = () => document.querySelector("[data-testid=stMain]");

class Controls {
  constructor(screen) {
    this.screen = screen;
    this.parts = screen.parts;
    this.parts.options.onclick = () => scrollingPage().scrollTo({ top: 0, behavior: "smooth" });
  }

  // Fill the window below the page's own controls. Where that leaves too little, fill all of it.
  fit() {
    const { root, pane } = this.screen;
    const above = Math.round(root.getBoundingClientRect().top + (scrollingPage()?.scrollTop ?? 0));
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
    this.cramped = (document.documentElement.clientHeight - above) * root.clientWidth < LEAST_AREA;
    this.parts.options.hidden = !this.cramped; // the way back to the tabs and pickers, which are then out of sight
    root.style.setProperty("--above", `${this.cramped ? TOOLBAR_HEIGHT : above}px`);
    pane.placePassages(root.clientWidth < NARROW_REM * rem);
  }

  takeFocus() {
    this.parts.item.focus({ preventScroll: true });
    if (this.cramped) this.screen.root.scrollIntoView({ block: "end" });
  }

  paint() {
    const { screen } = this;
    const { current: item, items, history } = screen.buffer;
    const { empty, given, undo, back, choices } = this.parts;
    const chosen = screen.chosenFor(item);
    const last = screen.chosenFor(history.at(-1)?.item);
    this.paintQuestion(item);
    empty.hidden = Boolean(item);
    empty.textContent = screen.exhausted ? screen.instructions.when_empty : "Loading…";
    if (chosen) given.textContent = `You chose ${chosen.label}`;
    else given.textContent = last ? `Last: ${last.label}` : "";
    undo.disabled = !history.length;
    back.disabled = !items.length || item === items[0];
    for (const button of choices.children) {
      button.disabled = !item;
      button.ariaPressed = button.value === (screen.reason.pending ?? chosen)?.value;
    }
    this.paintReason(item, chosen);
    this.paintQuestionList(item);
    this.paintStatus();
  }

  paintReason(item, chosen) {
    const { reason, save, step } = this.parts;
    const { pending } = this.screen.reason;
    const { marked } = this.screen.pane;
    const { typedOption } = this.screen.actions;
    reason.disabled = step.disabled = !item;
    reason.ariaLabel = typedOption?.label ?? "Reason";
    reason.placeholder = (pending ?? typedOption)?.prompt ?? "Reason, in one sentence";
    save.hidden = !pending && !chosen;
    step.hidden = !this.screen.markingOption;
    step.ariaPressed = Boolean(marked);
    step.textContent = marked ? `Step ${marked} ✕` : "Mark a step";
  }

  paintQuestion(item) {
    const { screen } = this;
    const question = screen.questionOf(item);
    if (JSON.stringify(question) === this.painted) return;
    this.painted = JSON.stringify(question);
    const { title, definition, choices, shortcuts, keys } = this.parts;
    const options = screen.optionsOf(item);
    title.textContent = question.title;
    definition.innerHTML = question.guide_html;
    choices.replaceChildren(
      ...options.map((option) => {
        const onclick = (event) => screen.actions.choose(option, event);
        return element("button", { value: option.value, className: option.tone, onclick }, option.label, kbd(option.keys[0]));
      }),
    );
    shortcuts.replaceChildren(
      ...options.flatMap(({ keys, label }) => [element("dt", {}, ...keys.map(kbd)), element("dd", {}, label)]),
    );
    keys.querySelector(".marking").hidden = !screen.markingOption;
    keys.querySelector(".reasons").hidden = Boolean(screen.actions.typedOption);
  }

  // With several questions on one reading: which is asked now, and what the others got.
  paintQuestionList(current) {
    const { screen } = this;
    const { questions } = screen.instructions;
    const buttonFor = ({ title }, index) => {
      const item = screen.buffer.items.find(({ id, question }) => id === current.id && question === index);
      const chosen = screen.chosenFor(item);
      const state = item ? (chosen?.label ?? "?") : "not asked";
      const onclick = () => screen.actions.goTo(item);
      const properties = { className: chosen?.tone ?? "", disabled: !item, ariaCurrent: item === current, onclick };
      return element("button", properties, element("span", {}, title), element("b", {}, state));
    };
    this.parts.questions.replaceChildren(...(current && questions.length > 1 ? questions.map(buttonFor) : []));
  }

  paintMeters() {
    this.parts.meters.replaceChildren(
      ...this.screen.instructions.meters.map(({ label, done, total }) => {
        const count = done.toLocaleString() + (total === null ? "" : ` of ${total.toLocaleString()}`);
        const bar = total === null ? [] : [element("progress", { value: done, max: total, ariaLabel: label })];
        return element("span", {}, `${label} `, element("b", {}, count), ...bar);
      }),
    );
  }

  paintStatus() {
    const { outbox, connection, delay } = this.screen;
    const waiting = outbox.entries().length;
    const trouble = connection.silent ? "The server is not answering." : waiting && delay;
    const kept = waiting ? ` ${waiting} kept in this browser, to be saved as soon as possible.` : " All saved.";
    const { status } = this.parts;
    let [state, text] = ["saved", "All saved"];
    if (trouble) [state, text] = ["trouble", trouble + kept];
    else if (waiting) [state, text] = ["saving", "Saving…"];
    if (status.textContent !== text) status.textContent = text;
    status.className = state;
  }
}
