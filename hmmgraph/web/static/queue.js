// The review's order of events. The next song is fetched ahead and shown at once; decisions are saved behind it.

import { collection, complain, dismiss, get, isComplaining, post } from "./api.js";
import { prepare } from "./player.js";
import { Sheet } from "./sheet.js";
import { facetOf } from "./tags.js";

const AHEAD = 2;

export class Queue {
  facet = "";
  sheets = []; // the first is on show
  history = []; // {sheet, skipped} or {sheet, tags, reject, receipt}
  passed = new Set(); // ids that still wait, but were skipped or only had tags rejected
  saving = new Set();
  status = "";
  exhausted = false;
  #work = Promise.resolve();
  #stocking = false;
  #again = false;

  constructor(changed) {
    this.changed = changed;
  }

  get current() {
    return this.sheets[0];
  }

  get reviewed() {
    return this.history.filter((step) => step.receipt).length;
  }

  /** Start from the top of a facet's queue, or with "" of the songs that have no tag at all. */
  start(facet) {
    Object.assign(this, { facet, sheets: [], passed: new Set(), exhausted: false, status: "" });
    this.#moved();
  }

  /** Put a sheet on show. The one that was there comes next. */
  open(sheet) {
    this.sheets = [sheet, ...this.sheets.filter(({ song }) => song.id !== sheet.song.id && !song.dropped)];
    this.passed.delete(sheet.song.id);
    this.#moved();
  }

  openSong(song) {
    this.open(this.sheets.find((sheet) => sheet.song.id === song.id && !sheet.song.dropped) ?? new Sheet(song));
  }

  skip() {
    const sheet = this.sheets.shift();
    if (!sheet.song.dropped) {
      if (this.#waits(sheet.song)) this.passed.add(sheet.song.id);
      this.history.push({ sheet, skipped: true });
      this.status = `Skipped ${sheet.song.title}`;
    }
    this.#moved();
  }

  save() {
    const sheet = this.current;
    const step = { sheet, tags: sheet.marked("yes"), reject: sheet.marked("no") };
    if (!sheet.marks.size) {
      this.status = "Judge a tag first, or skip";
      return this.changed();
    }
    this.sheets.shift();
    this.history.push(step);
    this.saving.add(sheet.song.id);
    this.status = "Saving…";
    dismiss();
    this.changed();
    this.#inTurn(() => this.#store(step));
  }

  undo() {
    const step = this.history.pop();
    if (step) this.#inTurn(() => this.#takeBack(step));
  }

  async #store(step) {
    const { sheet, tags, reject } = step;
    try {
      const { song, receipt } = await post(`songs/${sheet.song.id}/decision`, { tags, reject });
      step.receipt = receipt;
      if (this.#waits(song)) this.passed.add(song.id);
      this.status = `Saved ${song.title}`;
    } catch (error) {
      this.history = this.history.filter((other) => other !== step);
      this.status = "";
      this.open(sheet);
      complain(`${sheet.song.title} was not saved. ${error.message}`);
    }
    this.saving.delete(sheet.song.id);
    this.#moved();
  }

  async #takeBack(step) {
    const { sheet, receipt } = step;
    try {
      if (receipt) sheet.song = await post(`songs/${sheet.song.id}/undo`, { receipt });
      this.status = `${receipt ? "Undone" : "Back"}: ${sheet.song.title}`;
      this.open(sheet);
    } catch (error) {
      this.history.push(step);
      complain(`Nothing was undone. ${error.message}`);
    }
  }

  #inTurn(write) {
    this.#work = this.#work.then(write);
  }

  #waits(song) {
    return !song.tags.some((tag) => !this.facet || facetOf(tag) === this.facet);
  }

  /** Redraw, and bring what is fetched ahead up to date. Calls that arrive meanwhile cause one more round. */
  async #moved() {
    this.changed();
    this.#again = true;
    if (this.#stocking) return;
    this.#stocking = true;
    try {
      while (this.#again) {
        this.#again = false;
        await this.#stock();
      }
    } catch (error) {
      if (!isComplaining()) complain(error.message, () => this.#moved());
    }
    this.#stocking = false;
  }

  async #stock() {
    const { facet } = this;
    if (this.current && !this.current.song.dropped) await this.#load(this.current);
    Object.assign(collection, await get("state", { facet }));
    if (this.sheets.length <= AHEAD && collection.songs + collection.candidates) {
      const inHand = () => [...this.passed, ...this.saving, ...this.sheets.map(({ song }) => song.id)];
      const songs = await post("queue", { facet: facet || null, skip: inHand() });
      if (facet !== this.facet) return;
      const held = new Set(inHand());
      this.sheets.push(...songs.filter(({ id }) => !held.has(id)).map((song) => new Sheet(song)));
    }
    this.exhausted = !this.current && !this.#again;
    this.changed();
    for (const sheet of this.sheets.slice(0, AHEAD + 1)) {
      if (this.#again || (sheet.loaded && sheet !== this.sheets[1])) continue;
      await this.#load(sheet);
      if (sheet !== this.current) prepare(sheet.song);
    }
    if (this.exhausted && !this.saving.size && this.reviewed) await post("calibrate");
  }

  async #load(sheet) {
    try {
      await sheet.load(this.facet, () => sheet === this.current);
    } catch (error) {
      if (error.status !== 400) throw error;
      this.sheets = this.sheets.filter((other) => other !== sheet); // it has left the collection
      this.#again = true;
      this.passed.add(sheet.song.id);
      complain(`${sheet.song.title} was passed over. ${error.message}`);
    }
    if (sheet === this.current || this.#again) this.changed();
  }
}
