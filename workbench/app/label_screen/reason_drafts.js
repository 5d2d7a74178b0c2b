// A reason that is typed but not saved waits in this tab, through a reload, until its item is answered.
// widgets/drafts.js erases all keys with this prefix when the visitor signs out.

class ReasonDrafts {
  constructor(screen, scope) {
    this.screen = screen;
    this.prefix = `workbench draft ${scope} `;
  }

  keyOf(item) {
    return `${this.prefix}${this.screen.questionOf(item).title} ${item.id}`;
  }

  of(item) {
    return JSON.parse(sessionStorage.getItem(this.keyOf(item)));
  }

  keep(item) {
    const { reason, pane } = this.screen;
    const draft = { reason: reason.input.value, choice: reason.explains, step: pane.marked };
    if (draft.reason) sessionStorage.setItem(this.keyOf(item), JSON.stringify(draft));
    else this.forget(item);
  }

  forget(item) {
    sessionStorage.removeItem(this.keyOf(item));
  }
}
