// Tells shortcuts from a sentence typed outside the reason box, whose letters must not become labels.

const PAUSE_MS = 1000; // ends the sentence
const SAME_WORD_MS = 500; // a shortcut this soon before another character began a word
const LONGEST_START = 4; // shortcuts in a row, as in "support"

class Typing {
  underWay = false;
  lastAt = -Infinity;
  text = ""; // since the word began
  reversals = []; // of the shortcuts that may yet turn out to have begun a word

  // Whether this character belongs to a sentence.
  catches({ key, timeStamp }, isShortcut) {
    const gap = timeStamp - this.lastAt;
    this.lastAt = timeStamp;
    // Deliberate choices are further apart than the guard, so each stands once the next is made.
    if (gap > (isShortcut ? GUARD_MS : SAME_WORD_MS)) [this.reversals, this.text] = [[], ""];
    if (key.length === 1) this.text += key;
    this.underWay = (this.underWay && gap < PAUSE_MS) || (!isShortcut && /\p{L}/u.test(key));
    return this.underWay;
  }

  takeBack() {
    for (const reverse of this.reversals.splice(0).slice(-LONGEST_START).reverse()) reverse();
  }
}
