// Runs on the audio thread: passes the microphone on as blocks of 16-bit samples.

const BLOCK = 4096;

class Capture extends AudioWorkletProcessor {
  #block = new Int16Array(BLOCK);
  #count = 0;

  constructor() {
    super();
    // Any message asks for what is left; null then says that nothing follows.
    this.port.onmessage = () => {
      this.#send();
      this.port.postMessage(null);
    };
  }

  #send() {
    this.port.postMessage(this.#block.slice(0, this.#count));
    this.#count = 0;
  }

  /**
   * @param {Float32Array[][]} inputs
   * @returns {boolean}
   */
  process(inputs) {
    for (const sample of inputs[0][0] ?? []) {
      this.#block[this.#count++] = Math.max(-1, Math.min(sample, 1)) * 32767;
      if (this.#count === BLOCK) this.#send();
    }
    return true;
  }
}

registerProcessor("capture", Capture);
