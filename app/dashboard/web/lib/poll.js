// Repeats work while its page is open and its tab can be seen.

export class Poller {
  #wake = () => {};
  #isWanted = false;

  /**
   * @param {() => Promise<number>} work Gives the milliseconds until it is due again, or Infinity.
   * @param {AbortSignal} signal
   */
  constructor(work, signal) {
    document.addEventListener("visibilitychange", () => this.now(), { signal });
    signal.addEventListener("abort", () => this.now());
    void this.#repeat(work, signal);
  }

  now() {
    this.#isWanted = true;
    this.#wake();
  }

  /**
   * @param {() => Promise<number>} work
   * @param {AbortSignal} signal
   */
  async #repeat(work, signal) {
    while (!signal.aborted) {
      this.#isWanted = false;
      const pause = await work();
      if (!this.#isWanted) await this.#sleep(pause);
      while (document.hidden && !signal.aborted) await this.#sleep(Infinity);
    }
  }

  /** @param {number} pause */
  #sleep(pause) {
    return new Promise((resolve) => {
      this.#wake = () => resolve(undefined);
      if (pause !== Infinity) setTimeout(resolve, pause);
    });
  }
}
