// One song under review: its chips, and what the person has said about them so far.

import { get } from "./api.js";
import { facetOf } from "./tags.js";

const DIGIT_KEYS = "1234567890";

export class Sheet {
  chips = []; // in the order of arrival, which gives each its digit key for good
  marks = new Map(); // tag -> "yes" or "no", not saved yet
  songs = {}; // the voters and the songs on their paths, by id
  unfamiliar = false;
  loaded = false;
  selected = null;
  #asked = 0;

  constructor(song) {
    this.song = song;
  }

  /** Fetch the proposals. Once they are `onShow()`, none moves or goes, since a key may be on its way down. */
  async load(facet, onShow = () => false) {
    const asked = ++this.#asked;
    const card = await get(`songs/${this.song.id}/card`, { facet });
    if (asked === this.#asked) this.take(card, onShow());
  }

  take(card, onShow) {
    const kept = onShow || this.marks.size ? this.chips : [];
    const fresh = new Map(card.chips.map((chip) => [chip.tag, chip]));
    const isKept = ({ tag }) => kept.some((chip) => chip.tag === tag);
    const room = (chip) => chip.likely || kept.length < DIGIT_KEYS.length;
    this.chips = [
      ...kept.map((chip) => fresh.get(chip.tag) ?? { ...chip, likely: false }),
      ...card.chips.filter((chip) => !isKept(chip) && room(chip)),
    ];
    Object.assign(this.songs, card.songs);
    Object.assign(this, { song: card.song, unfamiliar: card.unfamiliar, loaded: true });
    const best = this.chips.reduce((a, b) => (b.score > a.score ? b : a), this.chips[0]);
    if (!kept.length || !this.selected) this.selected = best?.tag;
  }

  /** The chips by facet: proposals, then what was typed, then what the song already has or has rejected. */
  get rows() {
    const all = new Map(this.chips.map((chip, at) => [chip.tag, { ...chip, key: DIGIT_KEYS[at] }]));
    const stored = [...this.song.tags, ...this.song.rejected];
    const typed = [...this.marks.keys()].filter((tag) => !stored.includes(tag));
    for (const tag of [...typed, ...stored]) if (!all.has(tag)) all.set(tag, { tag });
    return Map.groupBy(all.values(), ({ tag }) => facetOf(tag));
  }

  get shown() {
    return [...this.rows.values()].flat();
  }

  stored(tag) {
    return this.song.tags.includes(tag) ? "yes" : this.song.rejected.includes(tag) ? "no" : null;
  }

  verdict(tag) {
    return this.marks.get(tag) ?? this.stored(tag);
  }

  marked(verdict) {
    return [...this.marks.keys()].filter((tag) => this.marks.get(tag) === verdict);
  }

  set(tag, verdict) {
    if (this.song.dropped) return;
    if (verdict === this.stored(tag)) this.marks.delete(tag);
    else this.marks.set(tag, verdict);
  }

  /** Say yes or no, or take it back if it was said already. */
  toggle(tag, verdict) {
    this.selected = tag;
    if (this.marks.get(tag) === verdict) this.marks.delete(tag);
    else this.set(tag, verdict);
  }

  /** Accept those of `tags` that have no verdict yet. */
  acceptOpen(tags) {
    for (const tag of tags) if (!this.verdict(tag)) this.set(tag, "yes");
  }

  get proposed() {
    return this.chips.filter((chip) => chip.likely).map((chip) => chip.tag);
  }

  move(step) {
    const tags = this.shown.map((chip) => chip.tag);
    this.selected = tags.at((tags.indexOf(this.selected) + step) % tags.length);
  }
}
