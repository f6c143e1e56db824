// The find view: search by tags, similar songs and playlists.

import { collection, complain, get, request } from "./api.js";
import { $, clock, counted, fill, h, icon, songName } from "./dom.js";
import { playButton } from "./player.js";
import { suggest } from "./suggest.js";
import { knownTags, nameOf } from "./tags.js";

const MODES = {
  search: { tags: "With", hint: "Name a tag or several. Songs that nobody has tagged yet are found too." },
  similar: { seed: "Sounds like", hint: "Name a song by its title." },
  playlist: { seed: "Start from", tags: "Through these tags, in turn", hint: "Name a song to start from, or tags to pass through." },
};
const queries = Object.fromEntries(Object.keys(MODES).map((name) => [name, { seed: [], tags: [], without: [] }]));
let mode = "search";
let asked = 0;
let review;

/** Show songs that sound like `song`, or a playlist that starts from it. */
export function findFrom(song, how) {
  queries[how].seed = [song];
  ask(how);
}

export const firstField = () => $(mode === "search" ? "tags" : "seed");

function add(field, value) {
  const held = queries[mode][field];
  const repeats = mode === "playlist"; // a playlist may come back to a tag
  queries[mode][field] = field === "seed" ? [value] : [...held.filter((tag) => repeats || tag !== value), value];
  ask();
}

function token(field, value, at) {
  const label = value.title ?? value;
  const click = () => {
    queries[mode][field].splice(at, 1);
    ask();
  };
  return h("button", { class: "token", "aria-label": `Remove ${label}`, click }, h("span", {}, label), icon("no"));
}

function drawQuery() {
  for (const button of document.querySelectorAll("[data-mode]")) button.ariaPressed = button.dataset.mode === mode;
  for (const field of document.querySelectorAll("[data-modes]")) field.hidden = !field.dataset.modes.includes(mode);
  for (const field of ["seed", "tags"]) $(`${field}-label`).textContent = MODES[mode][field] ?? "";
  for (const [field, values] of Object.entries(queries[mode])) {
    fill($(`${field}-chosen`), values.map((value, at) => token(field, value, at)));
  }
}

function resultRow({ song, predicted }, at, songs) {
  const action = (label, click) => h("button", { class: "quiet", click }, label);
  const guessed = h("span", { class: "badge", title: "Found by its sound: nobody has given it these tags" }, "predicted");
  return h(
    "li",
    { "data-song": song.id },
    h("span", { class: "rank muted" }, `${at + 1}`),
    playButton(song, songs),
    h("div", { class: "name" }, songName(song)),
    h("div", { class: "held muted", title: song.tags.join("\n") }, predicted && guessed, song.tags.map(nameOf).join(", ")),
    h("span", { class: "figure muted" }, clock(song.duration)),
    h(
      "div",
      { class: "more" },
      action("Similar", () => findFrom(song, "similar")),
      action("Playlist", () => findFrom(song, "playlist")),
      action("Tags", () => review(song)),
    ),
  );
}

function drawHint() {
  const common = mode === "similar" ? [] : Object.entries(collection.tags).sort((a, b) => b[1] - a[1]).slice(0, 30);
  const buttons = common.map(([tag]) => h("button", { class: "token", click: () => add("tags", tag) }, h("span", {}, tag)));
  show("Find music", [h("p", { class: "muted" }, MODES[mode].hint), h("div", { class: "row" }, buttons)]);
}

function show(title, content, songs = []) {
  $("found").ariaBusy = false;
  $("found-title").textContent = title;
  fill($("results"), content);
  $("download").hidden = !songs.length;
  $("download").onclick = () => download(songs).catch((error) => complain(error.message));
}

async function download(songs) {
  const { seed, tags } = queries[mode];
  const playlist = await (await request("m3u8", { ids: songs.map(({ id }) => id) })).blob();
  const href = URL.createObjectURL(playlist);
  const name = [...seed.map(({ title }) => title), ...tags.map(nameOf)].join(", ").slice(0, 80);
  h("a", { href, download: `${name}.m3u8` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function ask(how = mode) {
  mode = how;
  const [turn, { seed, tags, without }] = [++asked, queries[mode]];
  drawQuery();
  if (!seed.length && !tags.length) return drawHint();
  $("found").ariaBusy = true;
  const query = { seed: seed[0]?.id, tags, without, top: $("top").value, per_artist: $("per-artist").value };
  try {
    const matches = await get(mode, query);
    if (turn !== asked) return;
    const songs = matches.map(({ song }) => song);
    const length = clock(songs.reduce((sum, song) => sum + song.duration, 0));
    const rows = matches.map((match, at) => resultRow(match, at, songs));
    show(songs.length ? `${counted(songs.length, "song")} · ${length}` : "No song fits", h("ol", { class: "songs" }, rows), songs);
  } catch (error) {
    if (turn === asked) show("Nothing was found", h("p", { class: "notice bad", role: "alert" }, error.message));
  }
}

/** `openInReview(song)` shows a song's tags. */
export function setUpFind(openInReview) {
  review = openInReview;
  const titles = async (text) =>
    (await get("titles", { text })).map((song) => ({ value: song, label: song.title, note: song.artist }));
  suggest($("seed"), titles, (song) => add("seed", song));
  for (const field of ["tags", "without"]) suggest($(field), knownTags, (tag) => add(field, tag));
  for (const button of document.querySelectorAll("[data-mode]")) button.onclick = () => ask(button.dataset.mode);
  $("top").onchange = $("per-artist").onchange = () => ask();
}
