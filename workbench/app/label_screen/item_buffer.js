// The items in the browser: those answered, the one on screen, and a few fetched ahead.

const AHEAD = 8;
const MOST_OPEN = 40;
const MOST_ANSWERED = 200;

class ItemBuffer {
  items = [];
  current = null;
  steps = []; // what an undo goes back through

  get open() {
    return this.items.filter((item) => !item.answer);
  }

  // Several at a time, which spares the server.
  get want() {
    const ahead = this.items.slice(Math.max(0, this.items.indexOf(this.current))).filter((item) => !item.answer);
    return ahead.length > AHEAD - 3 || this.open.length > MOST_OPEN ? 0 : AHEAD - ahead.length;
  }

  // An item that comes again, as for a second look, replaces its answered copy.
  take(items) {
    this.keep((item) => !item.answer || !items.some(({ id }) => id === item.id));
    this.items.push(...items.filter((item) => !this.items.some(({ id }) => id === item.id)));
    this.current ??= this.open[0] ?? null;
  }

  keep(wanted) {
    this.items = this.items.filter((item) => item === this.current || wanted(item));
    this.steps = this.steps.filter(({ item }) => this.items.includes(item));
  }

  answer(item, answer) {
    this.current = item;
    this.steps.push({ item, before: item.answer });
    item.answer = answer;
    this.advance();
    const oldest = this.items.filter((other) => other.answer).slice(0, -MOST_ANSWERED);
    this.keep((other) => !oldest.includes(other));
  }

  advance() {
    const later = this.items.slice(this.items.indexOf(this.current) + 1);
    this.current = later.find((item) => !item.answer) ?? this.open[0] ?? null;
  }

  undo() {
    const { item, before } = this.steps.pop();
    item.answer = before;
    this.current = item;
  }

  move(by) {
    const at = this.current ? this.items.indexOf(this.current) : this.items.length;
    this.current = this.items[at + by] ?? (by > 0 && !this.open.length ? null : this.current);
  }
}
