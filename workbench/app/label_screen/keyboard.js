// Turns key presses into actions, and keeps typed text from becoming any.

const TYPED = "That looked like typing, so shortcuts are ignored until you pause. To write a reason, press R or click its box first.";
const REPEATING_KEYS = ["j", "k"];

class Keyboard {
  typing = new Typing();
  typingElsewhere = false;

  constructor(screen) {
    this.screen = screen;
    this.actions = screen.actions;
  }

  // Letters meant for the search box or a picker's open list must not turn into labels.
  get isElsewhere() {
    return this.typingElsewhere || Boolean(document.activeElement?.matches("input[aria-expanded=true]"));
  }

  onKey(event) {
    const { root, parts } = this.screen;
    if (!root.isConnected || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const target = event.composedPath()[0];
    const inReason = target === parts.reason;
    const act = inReason ? this.whileTyping(event) : this.shortcut(event, target);
    if (!act) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat || (!inReason && REPEATING_KEYS.includes(event.key))) act();
  }

  whileTyping(event) {
    // The key that opened the reason box may still be held down.
    if (event.repeat && event.key === this.heldKey) return () => {};
    this.heldKey = null;
    this.typing = new Typing();
    this.screen.reason.beforeKey(event);
    event.stopPropagation();
    return { Enter: () => this.actions.saveReason(event), Escape: () => this.actions.leaveReason() }[event.key];
  }

  shortcut(event, target) {
    const elsewhere = target.closest?.("input, textarea, select, [role=listbox], [role=dialog]");
    this.typingElsewhere = Boolean(elsewhere) && !["Enter", "Escape"].includes(event.key);
    // Once the picker has closed its list, the keys are the screen's again.
    if (elsewhere && event.key === "Escape") setTimeout(() => this.screen.controls.takeFocus());
    if (elsewhere || (event.key === "Enter" && target.matches?.("a, button, summary"))) return null;
    this.heldKey = event.key;
    const act = this.actionFor(event);
    const isText = event.key.length === 1 || event.key === "Backspace";
    if (isText && this.typing.catches(event, Boolean(act))) return () => this.onSentence();
    return act && (() => this.perform(act));
  }

  actionFor(event) {
    const { actions, screen } = this;
    const key = event.key.toLowerCase();
    const option = screen.optionsOf(screen.buffer.current).find(({ keys }) => keys.includes(key));
    if (option) return () => actions.choose(option, event);
    // The R of "promises" comes too soon after a choice to be meant for the next item.
    if (key === "r" && (actions.typedOption || event.timeStamp - actions.chosenAt < GUARD_MS)) return null;
    return {
      u: () => actions.undo(event),
      r: () => actions.openReason(null, event),
      v: () => actions.toggleRaw(),
      j: () => screen.pane.moveCursor(1),
      k: () => screen.pane.moveCursor(-1),
      x: () => screen.pane.toggleFolds(),
      m: () => actions.markCurrent(),
      "?": () => screen.parts.keys.togglePopover(),
      arrowleft: () => actions.move(-1),
      arrowright: () => actions.move(1),
    }[key];
  }

  perform(act) {
    const reverse = act();
    if (typeof reverse === "function") this.typing.reversals.push(reverse);
  }

  onSentence() {
    const { actions, screen, typing } = this;
    typing.takeBack();
    if (!actions.typedOption) return screen.tell(TYPED);
    this.typing = new Typing();
    actions.openReason(actions.typedOption);
    if (screen.buffer.current) screen.reason.input.value += typing.text;
  }
}
