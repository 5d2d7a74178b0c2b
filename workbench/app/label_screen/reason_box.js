// The box for a reason: which choice its text explains, and the first letter that a shortcut took from it.

// How common words start that are no words without their first letter. "Falso" would be F and "also".
const WORD_STARTS = `
  fabri fail fake false faul feel few fict field figu file filt firm first five fix flawe focu foll food
  forge forgo form forw found free$ frie from$ frustr full funny furt fuzz
  raise rambl rando rather rati real reas[os] reca rece reci recom recor redir redun reduce[ds]?$ refe refl
  refu rega regu reiter rej relat releva reli[ea] remain remind remov repe repl repo repr reque requir resi
  reso respo restart restr resu reta retr retu reus revea revers review rew righ risk robo round rude rule
`;
const STARTS_A_WORD = new RegExp(`^(${WORD_STARTS.trim().split(/\s+/).join("|")})`);
const NO_WORD_START = /^(f[bcdfghkmnpqstvwxz]|r[bcdfgjklmnpqrstvwxz])/i;

class ReasonBox {
  pending = null; // the option that waits for this reason
  explains = null; // the choice that the text was written for, if any
  lastText = "";
  opener = null; // the press of the letter that opened the box, while it may have begun the first word

  constructor(input, textOnScreen) {
    this.input = input;
    this.textOnScreen = textOnScreen;
  }

  reset(text, explains) {
    this.input.value = this.lastText = text;
    this.explains = explains;
    this.pending = this.opener = null;
  }

  // What was written for one choice is no reason for another.
  textFor(option) {
    if (this.explains && this.explains !== option.value) return "";
    return this.input.value.trim().toWellFormed();
  }

  open(option, event) {
    if (option && !this.textFor(option)) this.reset("", option.value);
    this.pending = option;
    this.opener = /^\p{L}$/u.test(event?.key ?? "") && !this.input.value ? event : null;
    this.input.focus();
  }

  // A text that is touched up still explains the same choice. One that is replaced is free for any.
  edited() {
    const [before, text] = [this.lastText, this.input.value];
    const isTouchedUp = before && [before.slice(0, 4), before.slice(-4)].some((end) => text.includes(end));
    this.lastText = text;
    if (this.pending || !isTouchedUp) this.explains = this.pending?.value;
  }

  // F and then "wrong total" can be typed as quickly as "false total", so only the word tells them apart.
  beforeKey({ key, timeStamp }) {
    const { opener, input } = this;
    if (!opener) return;
    const goesOn = /^\p{Ll}$/u.test(key);
    const canFollow = goesOn && !NO_WORD_START.test(opener.key + key);
    if (!input.value && (!canFollow || timeStamp - opener.timeStamp > PAUSE_MS)) {
      this.opener = null;
    } else if (/\p{Lu}/u.test(opener.key)) {
      this.restoreLetter();
    } else if (!goesOn && key !== "Backspace") {
      if (this.isWord(opener.key + input.value)) this.restoreLetter();
      this.opener = null;
    }
  }

  isWord(word) {
    const seen = new Set(this.textOnScreen().toLowerCase().match(/\p{L}+/gu));
    const isOnScreen = word.length > 3 && seen.has(word) && !seen.has(word.slice(1));
    return isOnScreen || STARTS_A_WORD.test(word);
  }

  restoreLetter() {
    this.input.value = this.opener.key + this.input.value;
    this.opener = null;
  }
}
