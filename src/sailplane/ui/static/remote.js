// An answer of the server that a view shows, and that is asked for again while the view is open.

import { ask } from "./api.js";
import { redraw } from "./redraw.js";

// The shortest time between two requests, so that a busy cluster or a held arrow key causes no flood of them.
const REST = 250;

export class Remote {
  #path;
  #wanted = null;
  #asked = null;
  #answer = {};
  #isBusy = false;

  constructor(path) {
    this.#path = path;
  }

  // Returns `{value, error, isStale}` for the object `id`, as far as it is known. A new `stamp` causes a new request.
  get(id, stamp) {
    this.#wanted = { id, stamp };
    this.#fetch();
    return this.#answer.id === id ? { ...this.#answer, isStale: this.#answer.stamp !== stamp } : {};
  }

  async #fetch() {
    const { id, stamp } = this.#wanted;
    if (this.#isBusy || (this.#asked?.id === id && this.#asked.stamp === stamp)) return;
    this.#isBusy = true;
    this.#asked = this.#wanted;
    const began = performance.now();
    const outcome = await ask(this.#path, { id }).then((value) => ({ value }), (error) => ({ error: error.message }));
    // After an error, what was known stays in view.
    const known = this.#answer.id === id ? this.#answer.value : undefined;
    this.#answer = { id, stamp, time: new Date().toISOString(), value: known, ...outcome };
    redraw();
    // A slow answer earns a longer rest, unless the reader has moved on.
    const rest = this.#wanted.id === id ? Math.min(Math.max(performance.now() - began, REST), 4 * REST) : 0;
    setTimeout(() => {
      this.#isBusy = false;
      this.#fetch();
    }, rest);
  }
}
