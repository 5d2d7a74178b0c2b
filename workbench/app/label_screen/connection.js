// The exchange with the server: one request at a time, sent again until it is answered.

const RETRY_MS = 3000;
const HURRIED_MS = 500; // while labels wait in the outbox
const HEARTBEAT_MS = 4000; // renews leases, and brings new work and a new definition

class Connection {
  unanswered = new Map(); // a request and its retries, by number; a slow answer to any of them will do
  hasNews = true;
  askedAt = 0;
  heardAt = Date.now();

  constructor(compose) {
    this.compose = compose;
  }

  get silent() {
    return this.unanswered.size > 2;
  }

  connect(send) {
    this.send = send;
    if (this.hasNews) this.sync();
  }

  sync() {
    this.hasNews = true;
    if (!this.unanswered.size) this.ask();
  }

  tick({ hurry }) {
    let pause = hurry ? HURRIED_MS : HEARTBEAT_MS;
    if (this.unanswered.size) pause = RETRY_MS;
    if (Date.now() - this.askedAt > pause) this.ask();
  }

  ask() {
    const request = { ...this.compose(), number: newId() };
    // News that only a retry carries is still news if the first request is the one answered.
    this.hasNews &&= this.unanswered.size > 0;
    this.unanswered.set(request.number, { want: request.want });
    this.askedAt = Date.now();
    this.send("request", request);
  }

  // The request that this reply answers, unless it has had its answer.
  answeredBy(reply) {
    const request = this.unanswered.get(reply?.number);
    if (request) {
      this.unanswered.clear();
      this.heardAt = Date.now();
    }
    return request;
  }
}
