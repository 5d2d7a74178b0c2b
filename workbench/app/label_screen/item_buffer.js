// The items in the browser: those answered, the one on screen, and a few fetched ahead.
// A trace with several questions is here once for each, so that each is answered and undone by itself.

const AHEAD = 8;
const MOST_OPEN = 40;
const MOST_ANSWERED = 200;

const idsOf = (items) => [...new Set(items.map(({ id }) => id))];
const isSameTask = (a, b) => a.id === b.id && a.question === b.question;

class ItemBuffer {
  items = [];
  current = null;
  history = []; // what an undo goes back through

  get open() {
    return this.items.filter((item) => !item.answer);
  }

  // Several at a time, which spares the server.
  get want() {
    const rest = this.items.slice(Math.max(0, this.items.indexOf(this.current)));
    const ahead = idsOf(rest.filter((item) => !item.answer)).length;
    return ahead > AHEAD - 3 || idsOf(this.open).length > MOST_OPEN ? 0 : AHEAD - ahead;
  }

  // An item that comes again, as for a second look, replaces its answered copy.
  take(sent) {
    const items = sent.flatMap(({ tasks, ...shared }) => tasks.map((task) => ({ ...shared, ...task })));
    this.keep((item) => !item.answer || !items.some((other) => isSameTask(item, other)));
    this.items.push(...items.filter((item) => !this.items.some((other) => isSameTask(item, other))));
    this.current ??= this.open[0] ?? null;
  }

  keep(wanted) {
    this.items = this.items.filter((item) => item.id === this.current?.id || wanted(item));
    this.history = this.history.filter(({ item }) => this.items.includes(item));
  }

  answer(item, answer) {
    this.current = item;
    this.history.push({ item, before: item.answer });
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
    const { item, before } = this.history.pop();
    item.answer = before;
    this.current = item;
  }

  move(by) {
    const at = this.current ? this.items.indexOf(this.current) : this.items.length;
    this.current = this.items[at + by] ?? (by > 0 && !this.open.length ? null : this.current);
  }
}
