// The microphone, as samples while it runs and as a WAV file afterwards.

/**
 * @param {Int16Array<ArrayBuffer>[]} blocks
 * @param {number} rate
 * @returns {File}
 */
function makeWav(blocks, rate) {
  const size = blocks.reduce((sum, block) => sum + block.byteLength, 0);
  const format = [Uint32Array.of(16), Uint16Array.of(1, 1), Uint32Array.of(rate, 2 * rate), Uint16Array.of(2, 16)];
  const parts = ["RIFF", Uint32Array.of(36 + size), "WAVEfmt ", ...format, "data", Uint32Array.of(size)];
  return new File([...parts, ...blocks], "recording.wav", { type: "audio/wav" });
}

/**
 * @typedef {object} Microphone
 * @property {number} rate
 * @property {(onSamples: (samples: Int16Array<ArrayBuffer>, first: number) => void) => void} start
 * @property {() => Promise<File>} close
 */

/**
 * Samples wait until `start`, so nothing said while the server is being reached is lost. They come at the
 * device's own rate: not every browser will resample a microphone.
 * @returns {Promise<Microphone>}
 */
export async function openMicrophone() {
  if (!isSecureContext) throw new Error("browsers allow the microphone only on localhost or over HTTPS");
  const input = await navigator.mediaDevices.getUserMedia({ audio: true });
  const context = new AudioContext();
  await context.audioWorklet.addModule("web/capture.js");
  const mono = /** @type {const} */ ({ channelCount: 1, channelCountMode: "explicit", numberOfOutputs: 0 });
  const capture = new AudioWorkletNode(context, "capture", mono);
  context.createMediaStreamSource(input).connect(capture);

  /** @type {Int16Array<ArrayBuffer>[]} */
  const blocks = [];
  const ended = new Promise((resolve) =>
    capture.port.addEventListener("message", ({ data }) => (data ? blocks.push(data) : resolve(null))),
  );
  return {
    rate: context.sampleRate,
    start(onSamples) {
      let count = 0;
      capture.port.onmessage = ({ data }) => {
        if (data) onSamples(data, count);
        count += data?.length ?? 0;
      };
    },
    async close() {
      capture.port.start();
      capture.port.postMessage(null);
      await ended;
      input.getTracks().forEach((track) => track.stop());
      await context.close();
      return makeWav(blocks, context.sampleRate);
    },
  };
}
