// The recording's loudness over time, with its speech marked.

const PEAKS_PER_SECOND = 50;
const BAR = 2; // CSS pixels
const GAP = 1;
const SHORTEST_LIVE_VIEW = 20; // seconds

export class Waveform {
  /** @type {number[]} */
  #peaks = [];
  /** @type {{start: number, end: number}[]} in order of time */
  #speech = [];
  #duration = 0;
  #position = 0;
  #isLive = false;
  #isStale = false;
  #canvas;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {(seconds: number) => void} seek
   */
  constructor(canvas, seek) {
    this.#canvas = canvas;
    canvas.addEventListener("click", (event) => seek((event.offsetX / canvas.clientWidth) * this.#duration));
    canvas.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -5, ArrowRight: 5 }[event.key];
      if (step) seek(Math.max(this.#position + step, 0));
    });
    new ResizeObserver(() => this.#invalidate()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#invalidate());
  }

  /** @param {boolean} isLive whether it will grow as someone speaks */
  clear(isLive) {
    this.#peaks = [];
    this.#speech = [];
    this.#duration = this.#position = 0;
    this.#isLive = isLive;
    this.#invalidate();
  }

  /**
   * @param {Float32Array | Int16Array} samples of any scale
   * @param {number} rate
   * @param {number} first the place of `samples[0]` in the recording
   */
  addSamples(samples, rate, first = 0) {
    for (let i = 0; i < samples.length; i++) {
      const peak = Math.floor(((first + i) * PEAKS_PER_SECOND) / rate);
      this.#peaks[peak] = Math.max(this.#peaks[peak] ?? 0, Math.abs(samples[i]));
    }
    this.extendTo((first + samples.length) / rate);
  }

  /** @param {number} seconds */
  extendTo(seconds) {
    this.#duration = Math.max(this.#duration, seconds);
    this.#canvas.ariaValueMax = String(Math.round(this.#duration));
    this.#invalidate();
  }

  /** @param {{start: number, end: number}} span */
  markSpeech(span) {
    this.#speech.push(span);
    this.#invalidate();
  }

  /** @param {number} seconds */
  moveTo(seconds) {
    this.#position = seconds;
    this.#canvas.ariaValueNow = String(Math.round(seconds));
    this.#invalidate();
  }

  #invalidate() {
    if (this.#isStale) return;
    this.#isStale = true;
    requestAnimationFrame(() => {
      this.#isStale = false;
      this.#draw();
    });
  }

  /**
   * @param {number} count
   * @param {number} seconds that each stands for
   * @returns {number[]} heights from 0 to 1; a root, so that soft speech still shows
   */
  #bars(count, seconds) {
    const bars = Array.from({ length: count }, (_, bar) => {
      const first = Math.floor(bar * seconds * PEAKS_PER_SECOND);
      const end = Math.ceil((bar + 1) * seconds * PEAKS_PER_SECOND);
      return this.#peaks.slice(first, end).reduce((a, b) => Math.max(a, b), 0);
    });
    const loudest = Math.max(...bars) || 1;
    return bars.map((peak) => Math.sqrt(peak / loudest));
  }

  #draw() {
    const canvas = this.#canvas;
    const { clientWidth: width, clientHeight: height } = canvas;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = canvas.getContext("2d");
    const shown = this.#isLive ? Math.max(this.#duration, SHORTEST_LIVE_VIEW) : this.#duration;
    if (!pen || !shown || !width) return;
    pen.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(canvas);
    const [wash, accent, quiet, text] = ["--wash", "--accent", "--quiet", "--text"].map((name) =>
      style.getPropertyValue(name),
    );

    const pitch = BAR + GAP;
    const seconds = (shown * pitch) / width;
    let span = 0;
    this.#bars(Math.floor(width / pitch), seconds).forEach((level, bar) => {
      while (this.#speech[span]?.end <= bar * seconds) span++;
      const isSpeech = this.#speech[span]?.start < (bar + 1) * seconds;
      pen.fillStyle = wash;
      if (isSpeech) pen.fillRect(bar * pitch, 0, pitch, height);
      pen.fillStyle = isSpeech ? accent : quiet;
      const length = Math.max(level * (height - 10), 2);
      pen.fillRect(bar * pitch, (height - length) / 2, BAR, length);
    });
    pen.fillStyle = text;
    if (this.#position > 0) pen.fillRect((this.#position / shown) * (width - 2), 0, 2, height);
  }
}
