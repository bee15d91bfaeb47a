// The text, as words that know their times. It only ever enters the page as text nodes.

/**
 * @typedef {{word: string, start: number, end: number, probability?: number}} Word
 * @typedef {{text: string, start: number, end: number, words?: Word[]}} Segment
 */

const DOUBTFUL = 0.4; // a word less probable than this is underlined

/**
 * @param {number} seconds
 * @returns {string} such as "3:07" or "1:03:07"
 */
export function clock(seconds) {
  const whole = Math.floor(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const rest = String(whole % 60).padStart(2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(string | Node)} children
 * @returns {HTMLElement}
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

export class Transcript {
  /** @type {{start: number, end: number, element: HTMLElement}[]} in order of time */
  #words = [];
  /** @type {HTMLElement | undefined} */
  #current;
  /** @type {HTMLElement | undefined} */
  #tentative;
  #root;

  /**
   * @param {HTMLElement} root
   * @param {(seconds: number) => void} playFrom
   */
  constructor(root, playFrom) {
    this.#root = root;
    root.addEventListener("click", ({ target }) => {
      const start = target instanceof HTMLElement ? target.dataset.start : undefined;
      if (start && getSelection()?.isCollapsed) playFrom(Number(start));
    });
  }

  get text() {
    return Array.from(this.#root.querySelectorAll("p"), (line) => line.textContent?.trim()).join("\n");
  }

  clear() {
    this.#root.replaceChildren();
    this.#words = [];
  }

  /** @param {Segment} segment */
  add(segment) {
    this.showTentative("", 0);
    const words = segment.words?.length ? segment.words : [{ ...segment, word: segment.text }];
    this.#addPassage(segment.start, ...words.flatMap((word) => this.#makeWord(word)));
  }

  /**
   * Text that the next call, or the next segment, replaces.
   * @param {string} text
   * @param {number} start
   */
  showTentative(text, start) {
    this.#tentative?.remove();
    this.#tentative = text ? this.#addPassage(start, make("span", "tentative", text)) : undefined;
    this.#tentative?.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} seconds */
  highlight(seconds) {
    const word = this.#words.findLast(({ start }) => start <= seconds);
    this.#current?.classList.remove("current");
    this.#current = word && seconds < word.end + 1 ? word.element : undefined;
    this.#current?.classList.add("current");
  }

  /**
   * @param {Word} word
   * @returns {(string | Node)[]} the space before it, which is not to be highlighted, and itself
   */
  #makeWord({ word, start, end, probability = 1 }) {
    const element = make("span", probability < DOUBTFUL ? "word doubtful" : "word", word.trimStart());
    element.dataset.start = String(start);
    this.#words.push({ start, end, element });
    return [/^\s/.test(word) ? " " : "", element];
  }

  /**
   * @param {number} start
   * @param {...(string | Node)} content
   * @returns {HTMLElement}
   */
  #addPassage(start, ...content) {
    const time = make("time", "", clock(start));
    time.dataset.start = String(start);
    const line = make("p", "", ...content);
    line.dir = "auto";
    return this.#root.appendChild(make("div", "passage", time, line));
  }
}
