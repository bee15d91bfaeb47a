// The page: a file, or the microphone, becomes a transcript that can be played and downloaded.

import { Server, Unauthorized } from "./api.js";
import { openMicrophone } from "./microphone.js";
import { Transcript, clock, make } from "./transcript.js";
import { Waveform } from "./waveform.js";

// A browser decodes a file whole, so longer ones show their speech but not their loudness.
const LONGEST_DRAWN_SECONDS = 2 * 3600;
const LARGEST_DRAWN_BYTES = 300e6;
const DRAWING_RATE = 8000;

/**
 * @param {string} id
 * @returns {any}
 */
const $ = (id) => document.getElementById(id);

/** @type {HTMLAudioElement} */
const audio = $("audio");
const server = new Server();
const waveform = new Waveform($("waveform"), (seconds) => (audio.currentTime = seconds));
const transcript = new Transcript($("transcript"), playFrom);
/** @type {import("./api.js").Model[]} */
let models = [];
/** What the Stop button does. */
let stop = () => {};

/* ---- Showing ---- */

/**
 * @param {"empty" | "listening" | "working" | "done"} state
 * @param {string} status
 */
function enter(state, status) {
  document.body.dataset.state = state;
  $("status").textContent = status;
  $("settings").disabled = isBusy();
}

function isBusy() {
  return ["listening", "working"].includes(document.body.dataset.state ?? "");
}

/** @param {import("./api.js").Warning} warning */
function warn({ message, start }) {
  $("notices").append(make("li", "", start === null ? message : `At ${clock(start)}: ${message}`));
}

/** @param {unknown} failure */
function report(failure) {
  $("unlock").hidden = !(failure instanceof Unauthorized);
  if (failure instanceof Unauthorized && !server.key) return;
  $("notices").append(make("li", "failure", failure instanceof Error ? failure.message : String(failure)));
}

/**
 * @param {string} title
 * @param {boolean} isLive
 */
function startAfresh(title, isLive) {
  audio.pause();
  $("title").textContent = title;
  $("notices").replaceChildren();
  for (const link of $("downloads").children) URL.revokeObjectURL(link.href);
  $("downloads").replaceChildren();
  transcript.clear();
  waveform.clear(isLive);
}

/**
 * @param {string} name of the recording
 * @param {Record<string, string>} documents by format
 */
function offerDownloads(name, documents) {
  for (const [format, text] of Object.entries(documents)) {
    const ending = format === "text" ? "txt" : format;
    const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
    const download = `${name.replace(/\.[^.]*$/, "")}.${ending}`;
    $("downloads").append(Object.assign(make("a", "", ending), { href, download }));
  }
}

/* ---- Playing ---- */

/** @param {number} seconds */
function playFrom(seconds) {
  if (document.body.dataset.state === "listening") return;
  audio.currentTime = seconds;
  audio.play().catch(({ name }) => name === "NotSupportedError" && report("this browser cannot play the file"));
}

function showPlayback() {
  waveform.moveTo(audio.currentTime);
  transcript.highlight(audio.currentTime > 0 || !audio.paused ? audio.currentTime : -1);
  const length = Number.isFinite(audio.duration) ? ` / ${clock(audio.duration)}` : "";
  $("clock").textContent = clock(audio.currentTime) + length;
  $("play").ariaLabel = audio.paused ? "Play" : "Pause";
  $("play").querySelector("use").setAttribute("href", audio.paused ? "#icon-play" : "#icon-pause");
}

function followPlayback() {
  showPlayback();
  if (!audio.paused) requestAnimationFrame(followPlayback);
}

/** @param {File} file */
function loadIntoPlayer(file) {
  URL.revokeObjectURL(audio.src);
  const source = (audio.src = URL.createObjectURL(file));
  audio.onloadedmetadata = async () => {
    showPlayback();
    if (Number.isFinite(audio.duration)) waveform.extendTo(audio.duration);
    if (audio.duration > LONGEST_DRAWN_SECONDS || file.size > LARGEST_DRAWN_BYTES) return;
    const decoder = new OfflineAudioContext(1, 1, DRAWING_RATE);
    const sound = await decoder.decodeAudioData(await file.arrayBuffer()).catch(() => null);
    for (let channel = 0; sound && audio.src === source && channel < sound.numberOfChannels; channel++)
      waveform.addSamples(sound.getChannelData(channel), DRAWING_RATE);
  };
}

/* ---- Transcribing ---- */

/** @returns {import("./api.js").Choices} */
function choices() {
  return { model: $("model").value, language: $("language").value };
}

/** @param {import("./transcript.js").Segment} segment */
function showSegment(segment) {
  transcript.add(segment);
  waveform.markSpeech(segment);
  waveform.extendTo(segment.end);
  if (Number.isFinite(audio.duration)) $("progress").value = segment.end / audio.duration;
}

/**
 * @param {File} file
 * @param {string} [draft] text to show until there is better
 */
async function transcribe(file, draft = "") {
  startAfresh(file.name, false);
  transcript.showTentative(draft, 0);
  enter("working", "Transcribing…");
  $("progress").removeAttribute("value");
  loadIntoPlayer(file);
  const cancel = new AbortController();
  stop = () => cancel.abort();
  try {
    const outcome = await server.transcribe(file, choices(), showSegment, cancel.signal);
    waveform.extendTo(outcome.duration);
    outcome.warnings?.forEach(warn);
    $("transcript").lang = outcome.languages?.[0].code ?? "";
    offerDownloads(file.name, outcome.documents);
    transcript.showTentative("", 0);
    enter("done", transcript.text ? "Done" : "No speech was found");
  } catch (failure) {
    if (!cancel.signal.aborted) report(failure);
    enter(transcript.text ? "done" : "empty", "Stopped");
  }
  showDevice();
}

/** What was said is then transcribed as a file, which gives it the model's full search, and the downloads. */
async function listen() {
  const microphone = await openMicrophone();
  startAfresh("Microphone", true);
  enter("listening", "● Listening");
  const live = server.listen(microphone.rate, choices(), {
    onTentative: (text, start) => transcript.showTentative(text, start),
    onSegment: showSegment,
    onWarning: warn,
  });
  microphone.start((samples, first) => {
    live.send(samples);
    waveform.addSamples(samples, microphone.rate, first);
    $("clock").textContent = clock(first / microphone.rate);
  });
  await new Promise((resolve) => (stop = () => resolve(null)));
  live.close();
  await transcribe(await microphone.close(), transcript.text);
}

/* ---- What the server has ---- */

function listLanguages() {
  const names = new Intl.DisplayNames(["en"], { type: "language" });
  const codes = models.find(({ id }) => id === $("model").value)?.languages ?? [];
  const options = codes.map((code) => new Option(names.of(code), code));
  options.sort((a, b) => a.text.localeCompare(b.text));
  $("language").replaceChildren(new Option("Automatic", ""), ...options);
}

async function showDevice() {
  const readiness = await server.readiness().catch(() => null);
  $("device").hidden = !readiness?.device;
  $("device").textContent = `Running on the ${readiness?.device === "cpu" ? "CPU" : "GPU"}`;
  $("device").title = readiness?.fallback_reason ?? "";
}

async function connect() {
  $("notices").replaceChildren();
  models = await server.models();
  $("unlock").hidden = true;
  $("model").replaceChildren(...models.map(({ id }) => new Option(id)));
  listLanguages();
  await showDevice();
}

/* ---- Wiring ---- */

/** @param {FileList | undefined} files */
function take(files) {
  if (files?.length && !isBusy()) transcribe(files[0]);
}

$("choose").onclick = () => $("file").click();
$("file").onchange = () => {
  take($("file").files);
  $("file").value = "";
};
$("speak").onclick = async () => {
  $("speak").disabled = true;
  await listen().catch((failure) => report(new Error(`cannot use the microphone: ${failure.message}`)));
  $("speak").disabled = false;
};
$("stop").onclick = () => stop();
$("model").onchange = listLanguages;
$("play").onclick = () => (audio.paused ? playFrom(audio.ended ? 0 : audio.currentTime) : audio.pause());
$("copy").hidden = !navigator.clipboard;
$("copy").onclick = () => navigator.clipboard.writeText(transcript.text).then(() => enter("done", "Copied"), report);
$("unlock").onsubmit = (/** @type {Event} */ event) => {
  event.preventDefault();
  server.key = $("key").value;
  connect().catch(report);
};
audio.onplay = followPlayback;
audio.onseeking = showPlayback;
for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"]))
  addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover" && !isBusy());
    if (type === "drop") take(event.dataTransfer?.files);
  });
connect().catch(report);
