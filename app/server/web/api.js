// The server's routes. URLs are relative, since a proxy may put a prefix before them.

/**
 * @typedef {import("./transcript.js").Segment} Segment
 * @typedef {{id: string, languages: string[]}} Model
 * @typedef {{model: string, language: string}} Choices an empty language is detected
 * @typedef {{message: string, start: number | null}} Warning
 *
 * @typedef {object} Outcome
 * @property {number} duration
 * @property {{code: string}[]} [languages]
 * @property {Warning[]} [warnings]
 * @property {Record<string, string>} documents by format
 *
 * @typedef {object} LiveListener
 * @property {(text: string, start: number) => void} onTentative
 * @property {(segment: Segment) => void} onSegment
 * @property {(warning: Warning) => void} onWarning
 */

const FORMATS = ["text", "srt", "vtt", "json", "tsv", "lrc"];
const TRANSCRIPTION = "conversation.item.input_audio_transcription";

export class Unauthorized extends Error {}

/**
 * @param {Response} response of server-sent events, each one line of JSON
 * @returns {AsyncGenerator<any>}
 */
async function* readEvents(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unended = "";
  for (let part = await reader?.read(); part?.value; part = await reader?.read()) {
    const lines = part.value.split("\n");
    lines[0] = unended + lines[0];
    unended = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data: {")) yield JSON.parse(line.slice("data: ".length));
  }
}

export class Server {
  key = "";

  /**
   * @param {string} path
   * @param {RequestInit} [options]
   * @returns {Promise<Response>} a successful one
   */
  async #fetch(path, options = {}) {
    const headers = new Headers(this.key ? { Authorization: `Bearer ${this.key}` } : {});
    const response = await fetch(`${path}?dialect=steno`, { ...options, headers }).catch(() => {
      throw new Error("the server cannot be reached, or has hung up");
    });
    if (response.ok) return response;
    const { error } = await response.json().catch(() => ({}));
    const message = error?.message ?? `the server answered with status ${response.status}`;
    throw response.status === 401 ? new Unauthorized(message) : new Error(message);
  }

  /** @returns {Promise<Model[]>} */
  async models() {
    return (await (await this.#fetch("v1/models")).json()).data;
  }

  /** @returns {Promise<{device?: string, fallback_reason?: string | null}>} */
  async readiness() {
    return (await this.#fetch("ready")).json();
  }

  /**
   * @param {File} file
   * @param {Choices} choices
   * @param {(segment: Segment) => void} onSegment
   * @param {AbortSignal} signal
   * @returns {Promise<Outcome>}
   */
  async transcribe(file, choices, onSegment, signal) {
    const body = new FormData();
    const fields = { ...choices, stream: "true", response_format: "verbose_json", "timestamp_granularities[]": "word" };
    for (const [name, value] of Object.entries(fields)) if (value) body.append(name, value);
    for (const format of FORMATS) body.append("documents[]", format);
    body.append("file", file);
    const response = await this.#fetch("v1/audio/transcriptions", { method: "POST", body, signal });
    for await (const event of readEvents(response)) {
      if (event.error) throw new Error(event.error.message);
      if (event.segment) onSegment(event.segment);
      if (event.type === "transcript.text.done") return event;
    }
    throw new Error("the server hung up before the end of the transcript");
  }

  /**
   * @param {number} rate
   * @param {Choices} choices
   * @param {LiveListener} listener
   * @returns {{send: (samples: Int16Array<ArrayBuffer>) => void, close: () => void}}
   */
  listen(rate, { model, language }, listener) {
    const url = new URL("v1/audio/transcriptions/realtime", location.href.replace(/^http/, "ws"));
    url.search = String(new URLSearchParams({ model, ...(this.key && { api_key: this.key }) }));
    const socket = new WebSocket(url);
    const session = { sample_rate: rate, language: language || "auto", endpointing_ms: 800, partials: true, speech_events: true };
    /** @type {(string | Int16Array<ArrayBuffer>)[]} */
    const unsent = [JSON.stringify({ type: "session.update", session })];
    const flush = () => socket.readyState === WebSocket.OPEN && unsent.splice(0).forEach((part) => socket.send(part));
    let start = 0;
    socket.onopen = flush;
    socket.onmessage = ({ data }) => {
      const event = JSON.parse(data);
      if (event.type === "input_audio_buffer.speech_started") start = event.audio_start_ms / 1000;
      if (event.type === `${TRANSCRIPTION}.partial`) listener.onTentative(event.text, start);
      if (event.type === `${TRANSCRIPTION}.completed`) listener.onTentative("", start);
      if (event.transcript) listener.onSegment({ ...event, text: event.transcript });
      if (event.warning ?? event.error) listener.onWarning({ start: null, ...(event.warning ?? event.error) });
    };
    socket.onclose = () =>
      listener.onWarning({ message: "live text has stopped; the recording goes on, and is transcribed at the end", start: null });
    return {
      send(samples) {
        if (socket.readyState <= WebSocket.OPEN) unsent.push(samples);
        flush();
      },
      close() {
        socket.onclose = socket.onmessage = null;
        socket.close();
      },
    };
  }
}
