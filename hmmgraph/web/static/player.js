// A player with a waveform. There is one for the song under review and one, in the dock, for any other song.

import { get, request } from "./api.js";
import { $, clock, fill, h, icon, percent, songName, svg } from "./dom.js";
import { nameOf } from "./tags.js";

const BAR_PITCH = 4; // pixels
const WAVEFORMS_KEPT = 50;
const waveforms = new Map();
const players = [];

function waveformOf(song) {
  if (!waveforms.has(song.id)) {
    const asked = get(`songs/${song.id}/waveform`);
    asked.catch(() => waveforms.delete(song.id));
    waveforms.set(song.id, asked);
    if (waveforms.size > WAVEFORMS_KEPT) waveforms.delete(waveforms.keys().next().value);
  }
  return waveforms.get(song.id);
}

/** Have a song's waveform and sound ready. A failure is reported when the song is shown. */
export const prepare = (song) =>
  Promise.allSettled([waveformOf(song), request(`songs/${song.id}/audio`, {}, { headers: { Range: "bytes=0-0" } })]);

/** Where to start listening in order to judge a song: past the introduction, if it is long enough to have one. */
const heart = (song) => (song.duration > 60 ? song.duration * 0.3 : 0);

class Player {
  song = null;
  wanted = false; // the person pressed play and has not paused, so the next song plays too
  #peaks = [];
  #audio = h("audio", { preload: "metadata" });
  #button = h("button", { class: "play primary", click: () => this.toggle() }, icon("play"), icon("pause"));
  #bars = ["ahead", "behind"].map((name) => svg("svg", { class: name, preserveAspectRatio: "none" }));
  #wave = h("div", { class: "wave", role: "slider", tabindex: 0, "aria-label": "Position" }, this.#bars);
  #parts = h("div", { class: "parts" });
  #time = h("span", { class: "time muted" });
  #fault = h("p", { class: "notice bad", role: "alert", hidden: "" });

  constructor(root) {
    this.root = fill(root, this.#button, this.#wave, this.#time, this.#parts, this.#fault, this.#audio);
    root.classList.add("player");
    players.push(this);
    for (const name of ["play", "pause", "emptied", "timeupdate"]) this.#audio.addEventListener(name, () => this.#show());
    this.#audio.addEventListener("error", () => this.#recover());
    const scrub = (event) => {
      const { left, width } = this.#wave.getBoundingClientRect();
      if (event.buttons === 1) this.seek(((event.clientX - left) / width) * this.song.duration);
    };
    this.#wave.addEventListener("pointermove", scrub);
    this.#wave.addEventListener("pointerdown", (event) => {
      scrub(event);
      if (event.buttons === 1) this.play();
    });
    new ResizeObserver(() => this.#draw()).observe(this.#wave);
  }

  get playing() {
    return Boolean(this.song) && !this.#audio.paused && !this.#audio.error;
  }

  load(song, start = song && heart(song)) {
    if (song && song.id === this.song?.id) return;
    this.song = song;
    this.#peaks = [];
    this.#draw();
    this.#fail("");
    this.showParts([]);
    if (!song) return this.#audio.pause();
    this.#start(`api/songs/${song.id}/audio`, start);
    waveformOf(song).then(
      (peaks) => song.id === this.song?.id && this.#draw(peaks),
      (error) => song.id === this.song?.id && this.#fail(error.message),
    );
  }

  play() {
    if (!this.song) return;
    for (const other of players) if (other !== this) other.#audio.pause();
    this.wanted = true;
    this.#audio.play().catch(() => this.#show()); // the `error` event deals with real failures
  }

  pause() {
    this.wanted = false;
    this.#audio.pause();
  }

  toggle() {
    if (this.playing) this.pause();
    else this.play();
  }

  seek(seconds) {
    this.#audio.currentTime = Math.max(0, Math.min(seconds, this.song.duration));
    this.#show();
  }

  step(direction) {
    if (this.song) this.seek(this.#audio.currentTime + direction * Math.max(2, this.song.duration / 12));
  }

  onEnded(listener) {
    this.#audio.addEventListener("ended", listener);
  }

  /** Mark a timeline's parts on the waveform, with their tags beneath. */
  showParts(parts) {
    const buttons = parts.map(({ start, end, tags }) => {
      const lines = [`${clock(start)} to ${clock(end)}`, ...tags.map(({ tag, score }) => `${tag} ${percent(score)}`)];
      const click = () => {
        this.seek(start);
        this.play();
      };
      const names = tags.slice(0, 3).map(({ tag }) => h("span", {}, nameOf(tag)));
      if (!names.length) names.push(h("span", { class: "muted" }, "no likely tag"));
      const button = h("button", { title: lines.join("\n"), click }, h("span", { class: "muted" }, clock(start)), names);
      button.style.marginLeft = `${(100 * start) / this.song.duration}%`;
      button.style.width = `${(100 * (end - start)) / this.song.duration}%`;
      return button;
    });
    fill(this.#parts, buttons);
  }

  #start(address, seconds) {
    this.#audio.src = address;
    this.seek(seconds);
    if (this.wanted) this.play();
  }

  #recover() {
    if (!this.song) return;
    if (!this.#audio.src.includes("?")) this.#start(`${this.#audio.src}?transcoded=true`, this.#audio.currentTime);
    else if (this.#fault.hidden) this.#fail("This song cannot be played.");
  }

  #fail(message) {
    this.#fault.textContent = message;
    this.#fault.hidden = !message;
    this.#show();
  }

  #draw(peaks = this.#peaks) {
    this.#peaks = peaks;
    const count = Math.floor(this.#wave.clientWidth / BAR_PITCH);
    const levels = Array.from({ length: count }, (_, bar) => {
      const [from, to] = [bar, bar + 1].map((edge) => Math.floor((edge * peaks.length) / count));
      const span = peaks.slice(from, Math.max(to, from + 1));
      return span.reduce((sum, peak) => sum + peak / span.length, 0);
    });
    const highest = Math.max(0.01, ...levels);
    const bars = levels.map((level, bar) => {
      const height = Math.max(0.03, level / highest);
      return `M${bar} ${(1 - height) / 2}h.62v${height}h-.62z`;
    });
    for (const layer of this.#bars) {
      layer.setAttribute("viewBox", `0 0 ${count} 1`);
      fill(layer, svg("path", { d: bars.join("") }));
    }
  }

  #show() {
    const [now, duration] = [this.#audio.currentTime, this.song?.duration ?? 1];
    this.#wave.style.setProperty("--played", `${(100 * now) / duration}%`);
    Object.assign(this.#wave, { ariaValueNow: now, ariaValueMax: duration, ariaValueText: clock(now) });
    this.#time.textContent = `${clock(now)} / ${clock(duration)}`;
    this.#button.ariaLabel = this.playing ? "Pause" : "Play";
    this.#button.classList.toggle("playing", this.playing);
    for (const button of document.querySelectorAll("[data-plays]")) markPlaying(button);
  }
}

export const mainPlayer = new Player($("player"));
export const dockPlayer = new Player($("dock-player"));

let following = []; // what the dock plays next

/** Play a song in the dock, or pause it. The rest of a `list` follows it, from the start. */
export function audition(song, list) {
  following = list ? list.slice(list.indexOf(song) + 1) : [];
  if (dockPlayer.song?.id === song.id) return dockPlayer.toggle();
  $("dock").hidden = false;
  fill($("dock-name"), songName(song));
  dockPlayer.load(song, list ? 0 : undefined);
  dockPlayer.play();
}

export function closeDock() {
  dockPlayer.pause();
  dockPlayer.load(null);
  $("dock").hidden = true;
}

function markPlaying(button) {
  button.classList.toggle("playing", dockPlayer.playing && dockPlayer.song.id === button.dataset.plays);
  return button;
}

export function playButton(song, list) {
  const attributes = { class: "play", "data-plays": song.id, "aria-label": `Play ${song.title}` };
  return markPlaying(h("button", { ...attributes, click: () => audition(song, list) }, icon("play"), icon("pause")));
}

dockPlayer.onEnded(() => following.length && audition(following[0], following));
$("dock-close").onclick = closeDock;
