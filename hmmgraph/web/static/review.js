// The review view: it draws the queue's current song and turns clicks and keys into decisions.

import { collection, complain, get } from "./api.js";
import { $, counted, fill, h, icon, percent } from "./dom.js";
import { closeDock, mainPlayer } from "./player.js";
import { Queue } from "./queue.js";
import { suggest } from "./suggest.js";
import { facets, knownOrNewTags, nameOf } from "./tags.js";
import { drawWhy } from "./why.js";

const HOVER_MS = 120;

export const queue = new Queue(draw);
let onShow = null;
let hovering;
let pressing = false; // a button that is drawn anew between press and release would lose the click

/** An action on the current sheet, which does nothing when there is none. */
const onSheet = (act) => (...values) => {
  if (!queue.current) return;
  act(queue.current, ...values);
  draw();
};

const judge = onSheet((sheet, tag, verdict) => tag && sheet.toggle(tag, verdict));
const select = onSheet((sheet, tag) => (sheet.selected = tag));

export const actions = {
  digit: (key, verdict) => judge(queue.current?.shown.find((chip) => chip.key === key)?.tag, verdict),
  selected: (verdict) => judge(queue.current?.selected, verdict),
  move: onSheet((sheet, step) => sheet.move(step)),
  all: onSheet((sheet) => sheet.acceptOpen(sheet.proposed)),
  repeat: onSheet((sheet) => sheet.acceptOpen(queue.history.findLast((step) => step.tags?.length)?.tags ?? [])),
  type: () => $("new-tag").focus(),
  save: onSheet((sheet) => sheet.song.dropped || queue.save()),
  skip: onSheet(() => queue.skip()),
  undo: () => queue.undo(),
  timeline: onSheet(toggleTimeline),
};

async function toggleTimeline(sheet) {
  if (sheet.cutting) return;
  if (sheet.parts) return (sheet.parts = null);
  sheet.cutting = true;
  sheet.parts = await get(`songs/${sheet.song.id}/timeline`).catch((error) => complain(error.message));
  sheet.cutting = false;
  draw();
}

function chipElement(sheet, chip) {
  const { tag, key, score, likely, general } = chip;
  const [verdict, stored] = [sheet.verdict(tag), !sheet.marks.has(tag) && sheet.stored(tag)];
  const kinds = { guess: score !== undefined && !likely, stored, selected: tag === sheet.selected };
  const button = (said, label, ...children) =>
    h("button", {
      class: `say-${said}`,
      "aria-label": `${label} ${tag}`,
      "aria-pressed": verdict === said,
      "data-focus": `${said} ${tag}`,
      click: () => judge(tag, said),
    }, children);
  const element = h(
    "div",
    {
      class: ["chip", verdict, ...Object.keys(kinds).filter((kind) => kinds[kind])].filter(Boolean).join(" "),
      "data-tag": tag,
      // A pointer selects by coming to rest here: not by passing on its way, nor by lying where the chip appears.
      pointermove: (event) => {
        clearTimeout(hovering);
        if ((event.movementX || event.movementY) && !kinds.selected) hovering = setTimeout(select, HOVER_MS, tag);
      },
      pointerleave: () => clearTimeout(hovering),
    },
    button(
      "yes",
      "Accept",
      verdict === "yes" ? h("span", { class: "tick" }, icon("yes")) : key && !sheet.song.dropped && h("kbd", {}, key),
      h("span", { class: "word" }, nameOf(tag)),
      general && h("span", { class: "badge", title: "From the pretrained model, not from your collection" }, "general"),
      stored ? h("span", { class: "figure" }, "saved") : score !== undefined && h("span", { class: "figure" }, percent(score)),
    ),
    !sheet.song.dropped && button("no", "Reject", icon("no")),
  );
  element.style.setProperty("--score", score ?? 0);
  return element;
}

function notes(sheet) {
  const nothing = sheet.loaded && !sheet.chips.length && !sheet.unfamiliar;
  const untaught = !collection.songs || (queue.facet && !facets().includes(queue.facet));
  return [
    sheet.song.dropped && ["", "This file is not in your collection. To keep tags for it, add it with 'hmmgraph ingest'."],
    sheet.unfamiliar && ["warn", "This sounds unfamiliar: it is unlike your tagged songs, so the tags below are only guesses."],
    nothing && untaught && ["", "There is nothing to learn from yet. Type the tags of a few songs, and proposals will follow."],
    nothing && !untaught && ["", "There is no further tag to propose."],
  ].filter(Boolean);
}

function drawSheet(sheet) {
  const { song } = sheet;
  const focused = document.activeElement?.dataset.focus;
  $("title").textContent = song.title;
  $("byline").textContent = [song.artist, song.album].filter(Boolean).join(" · ");
  $("card").dataset.song = song.id;
  $("card").ariaBusy = !sheet.loaded;
  fill($("notes"), notes(sheet).map(([kind, text]) => h("p", { class: `notice ${kind}` }, text)));
  const rows = [...sheet.rows].map(([facet, chips]) => [
    h("h3", { title: facet }, facet || "tags"),
    h("div", { class: "row" }, chips.map((chip) => chipElement(sheet, chip))),
  ]);
  fill($("chips"), rows);
  if (focused) [...$("chips").querySelectorAll("button")].find((button) => button.dataset.focus === focused)?.focus();
  for (const id of ["adding", "all", "save"]) $(id).hidden = Boolean(song.dropped);
  $("skip-label").textContent = song.dropped ? "Close" : "Skip";
  $("all").disabled = sheet.proposed.every((tag) => sheet.verdict(tag));
  $("save").disabled = !sheet.marks.size;
  $("undo").disabled = !queue.history.length;
  $("status").textContent = queue.status;
  $("show-timeline").ariaBusy = Boolean(sheet.cutting);
  $("show-timeline").ariaPressed = Boolean(sheet.parts);
  $("new-tag").maxLength = collection.limits.tag;
  mainPlayer.showParts(sheet.parts ?? []);
  drawWhy(sheet);
}

function restingText() {
  if (!collection.songs && !collection.candidates) {
    return ["The collection is empty", "Add music with 'hmmgraph ingest PATH', then look again."];
  }
  if (!queue.exhausted) return ["Finding the next song…", ""];
  const done = queue.reviewed ? `You reviewed ${counted(queue.reviewed, "song")}. ` : "";
  if (queue.passed.size) return ["The end of the queue", `${done}You passed over ${counted(queue.passed.size, "song")}.`];
  const next = "'hmmgraph write' puts the tags into your files.";
  return ["Nothing is waiting", `${done}Every song has a tag${queue.facet && ` in ${queue.facet}`}. ${next}`];
}

function drawRest() {
  [$("rest-title").textContent, $("rest-text").textContent] = restingText();
  const again = queue.passed.size ? "Go through them again" : "Look again";
  fill($("rest-actions"), queue.exhausted && [
    queue.history.length && h("button", { click: actions.undo }, "Undo ", h("kbd", {}, "U")),
    h("button", { class: "primary", click: () => queue.start(queue.facet) }, again),
  ]);
}

function drawHeader() {
  fill($("counts"), h("strong", {}, collection.waiting.toLocaleString("en")), " waiting", queue.reviewed && ` · ${queue.reviewed} reviewed`);
  const names = [...new Set(["", "genre", "mood", ...facets(), collection.firstFacet, queue.facet])];
  if (names.join() !== [...$("facet").options].map(({ value }) => value).join()) {
    fill($("facet"), names.map((name) => h("option", { value: name }, name ? `Songs with no ${name}` : "Songs with no tags")));
  }
  $("facet").value = queue.facet;
}

function draw() {
  const sheet = queue.current;
  if (pressing && sheet === onShow) return;
  $("card").hidden = $("why").hidden = !sheet;
  $("rest").hidden = Boolean(sheet);
  if (sheet !== onShow) {
    onShow = sheet;
    clearTimeout(hovering);
    $("new-tag").value = "";
    $("new-tag").blur();
    if (!$("review").hidden) closeDock();
    mainPlayer.load(sheet?.song);
  }
  drawHeader();
  if (sheet) drawSheet(sheet);
  else drawRest();
}

const add = onSheet((sheet, tag) => {
  sheet.set(tag, "yes");
  sheet.selected = tag;
});
suggest($("new-tag"), (text) => knownOrNewTags(text, queue.facet), add, actions.save);
for (const name of ["all", "save", "skip", "undo"]) $(name).onclick = () => actions[name]();
$("show-timeline").onclick = () => actions.timeline();
$("facet").onchange = ({ target }) => {
  queue.start(target.value);
  target.blur();
};
$("review").addEventListener("pointerdown", (event) => (pressing = event.button === 0));
for (const name of ["pointerup", "pointercancel", "blur"]) {
  addEventListener(name, () => {
    if (pressing) setTimeout(draw);
    pressing = false;
  });
}
addEventListener("beforeunload", (event) => queue.saving.size && event.preventDefault());
