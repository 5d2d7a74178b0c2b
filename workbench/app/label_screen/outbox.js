// Answers wait in localStorage until the server's receipt comes. Each has a key of its own, so tabs
// never overwrite each other, and any tab may send any of them: the server keeps one per uid.

// crypto.randomUUID is missing on plain HTTP.
const newId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");

class Outbox {
  constructor(scope) {
    this.prefix = `workbench outbox ${scope} `;
  }

  entries() {
    return Object.keys(localStorage)
      .filter((key) => key.startsWith(this.prefix))
      .map((key) => JSON.parse(localStorage.getItem(key)))
      .filter(Boolean)
      .sort((a, b) => a.order - b.order);
  }

  add(entry) {
    const uid = newId();
    const order = (this.entries().at(-1)?.order ?? 0) + 1;
    localStorage.setItem(this.prefix + uid, JSON.stringify({ ...entry, uid, order }));
    return uid;
  }

  remove(uid) {
    localStorage.removeItem(this.prefix + uid);
  }
}

// The name under which this tab leases items. A tab that closes leaves it to the next one that opens.
function holderName() {
  const spare = "workbench spare holder";
  if (!window.workbenchHolder) {
    window.workbenchHolder = localStorage.getItem(spare) ?? newId();
    localStorage.removeItem(spare);
    addEventListener("pagehide", () => localStorage.setItem(spare, window.workbenchHolder));
  }
  return window.workbenchHolder;
}
