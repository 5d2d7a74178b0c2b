// Keeps what is typed into the boxes of drafts.py in sessionStorage, which belongs to this tab alone.
// Streamlit sends a box's text only when it loses the focus, and a form's only when it is submitted.

const PREFIX = "workbench draft "; // the label screen keeps its reasons under it too
const VISITOR = "workbench visitor";

const boxOf = (input) => input.closest("[class*=st-key-draft-]:is(.stElementContainer):has(> .stTextArea, > .stTextInput)");
const nameOf = (input) => boxOf(input)?.className.match(/st-key-(draft-\w+)-\d+(\S+)/).slice(1).join("");
const baseOf = (name) => document.querySelector(`[data-base-of=${name.match(/draft-\w+/)[0]}]`)?.dataset.base ?? "";
const stored = (name) => JSON.parse(sessionStorage.getItem(PREFIX + name));
const storedNames = (start) =>
  Object.keys(sessionStorage)
    .filter((key) => key.startsWith(PREFIX + start))
    .map((key) => key.slice(PREFIX.length));

class Drafts {
  typedInto = new Map(); // by name, the inputs whose text the server may not have

  constructor() {
    addEventListener("focusin", ({ target }) => (this.textAtFocus = target.value), true);
    addEventListener("input", ({ target }) => this.keep(target), true);
    setInterval(() => this.followBoxes(), 300);

    const allTabs = new BroadcastChannel("workbench sign-out");
    allTabs.onmessage = () => this.forget("");
    addEventListener("click", ({ target }) => {
      if (!target.closest("a[href='/leave']")) return;
      this.forget("");
      allTabs.postMessage(null);
    });
  }

  keep(input) {
    const name = nameOf(input);
    if (!name) return;
    const start = stored(name) ?? { before: this.textAtFocus ?? "", base: baseOf(name) };
    sessionStorage.setItem(PREFIX + name, JSON.stringify({ ...start, text: input.value }));
    this.typedInto.set(name, input);
  }

  // The server may rewrite a box, and a box may leave the page with text that was never sent.
  followBoxes() {
    const gone = [...this.typedInto].filter(([, input]) => !input.isConnected);
    this.handOver(gone.map(([name]) => name));
    for (const input of this.typedInto.values()) this.keep(input);
  }

  handOver(names) {
    for (const name of names) this.typedInto.delete(name);
    const edited = names.map((name) => [name, stored(name)]).filter(([, { text, before }]) => text !== before);
    if (!edited.length) return;
    this.send("parcel", { session: this.session, time: Date.now(), boxes: Object.fromEntries(edited) });
  }

  forget(start) {
    for (const name of storedNames(start)) {
      sessionStorage.removeItem(PREFIX + name);
      this.typedInto.delete(name);
    }
  }

  receive({ visitor, session, forgotten }, send) {
    this.send = send;
    if (sessionStorage.getItem(VISITOR) !== visitor) this.forget("");
    sessionStorage.setItem(VISITOR, visitor);
    if (session !== this.session) {
      [this.session, this.countForgotten] = [session, 0];
      this.handOver(storedNames("draft-"));
    }
    for (const draft of forgotten.slice(this.countForgotten)) this.forget(draft);
    this.countForgotten = forgotten.length;
  }
}

export default function ({ data, setStateValue }) {
  window.workbenchDrafts ??= new Drafts();
  window.workbenchDrafts.receive(data, setStateValue);
}
