// The cards in the browser: those answered, the one on screen, and a few fetched ahead.

const AHEAD = 8;
const MOST_OPEN = 40;
const MOST_ANSWERED = 200;

class Hand {
  cards = [];
  current = null;
  steps = []; // what an undo goes back through

  get open() {
    return this.cards.filter((card) => !card.answer);
  }

  // Several at a time, which spares the server.
  get want() {
    const ahead = this.cards.slice(Math.max(0, this.cards.indexOf(this.current))).filter((card) => !card.answer);
    return ahead.length > AHEAD - 3 || this.open.length > MOST_OPEN ? 0 : AHEAD - ahead.length;
  }

  // A card that comes again, as for a second look, replaces its answered copy.
  take(cards) {
    this.keep((card) => !card.answer || !cards.some(({ id }) => id === card.id));
    this.cards.push(...cards.filter((card) => !this.cards.some(({ id }) => id === card.id)));
    this.current ??= this.open[0] ?? null;
  }

  keep(wanted) {
    this.cards = this.cards.filter((card) => card === this.current || wanted(card));
    this.steps = this.steps.filter(({ card }) => this.cards.includes(card));
  }

  answer(card, answer) {
    this.current = card;
    this.steps.push({ card, before: card.answer });
    card.answer = answer;
    this.advance();
    const oldest = this.cards.filter((each) => each.answer).slice(0, -MOST_ANSWERED);
    this.keep((each) => !oldest.includes(each));
  }

  advance() {
    const later = this.cards.slice(this.cards.indexOf(this.current) + 1);
    this.current = later.find((card) => !card.answer) ?? this.open[0] ?? null;
  }

  undo() {
    const { card, before } = this.steps.pop();
    card.answer = before;
    this.current = card;
  }

  move(by) {
    const at = this.current ? this.cards.indexOf(this.current) : this.cards.length;
    this.current = this.cards[at + by] ?? (by > 0 && !this.open.length ? null : this.current);
  }
}
