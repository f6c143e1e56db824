// Start-up, switching views, and the keyboard.

import { collection, complain, dismiss, get } from "./api.js";
import { $ } from "./dom.js";
import { setUpDrop } from "./drop.js";
import { ask, findFrom, firstField, setUpFind } from "./find.js";
import { closeDock, dockPlayer, mainPlayer } from "./player.js";
import { actions, queue } from "./review.js";

const reviewing = () => !$("review").hidden;
const player = () => (reviewing() && !dockPlayer.playing ? mainPlayer : dockPlayer);

function showView(view) {
  for (const button of document.querySelectorAll("[data-view]")) {
    button.ariaPressed = button.dataset.view === view;
    $(button.dataset.view).hidden = button.dataset.view !== view;
  }
  $("facet").hidden = !reviewing();
  if (reviewing()) closeDock();
  else mainPlayer.pause();
}

function switchTo(view) {
  showView(view);
  if (view !== "find") return;
  ask();
  firstField().focus();
}

function showSimilar() {
  if (!queue.current) return;
  showView("find");
  findFrom(queue.current.song, "similar");
}

const ANYWHERE = {
  " ": () => player().toggle(),
  arrowleft: () => player().step(-1),
  arrowright: () => player().step(1),
  f: () => switchTo(reviewing() ? "find" : "review"),
  "?": () => $("keys").showModal(),
  escape: () => {
    closeDock();
    dismiss();
  },
};
const IN_REVIEW = {
  arrowup: () => actions.move(-1),
  arrowdown: () => actions.move(1),
  y: () => actions.selected("yes"),
  n: () => actions.selected("no"),
  a: actions.all,
  r: actions.repeat,
  t: actions.type,
  enter: actions.save,
  s: actions.skip,
  u: actions.undo,
  l: actions.timeline,
  m: showSimilar,
};

function actionFor(event) {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey) return reviewing() && key === "z" && !event.shiftKey && actions.undo;
  if (event.target.matches("button") && (key === " " || key === "enter")) return null;
  // By position, since Shift turns a digit into another character on every layout.
  const digit = /^Digit(\d)$/.exec(event.code)?.[1] ?? /^\d$/.exec(key)?.[0];
  if (reviewing() && digit) return () => actions.digit(digit, event.shiftKey ? "no" : "yes");
  return ANYWHERE[key] ?? (reviewing() && IN_REVIEW[key]);
}

addEventListener("keydown", (event) => {
  if ($("keys").open || event.target.matches("input, select")) return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || event.key.startsWith("Arrow")) action();
});

// A clicked button does not take the focus, so Space and Enter still play and save.
addEventListener("mousedown", (event) => {
  if (!event.target.closest("button, .wave")) return;
  event.preventDefault();
  document.activeElement.blur();
});

async function start() {
  try {
    Object.assign(collection, await get("state"));
    queue.start(collection.firstFacet);
  } catch (error) {
    complain(error.message, start);
  }
}

for (const button of document.querySelectorAll("[data-view]")) button.onclick = () => switchTo(button.dataset.view);
$("show-similar").onclick = showSimilar;
$("show-keys").onclick = ANYWHERE["?"];
$("close-keys").onclick = () => $("keys").close();
$("dismiss").onclick = dismiss;
setUpDrop(() => showView("review"));
setUpFind((song) => {
  showView("review");
  queue.openSong(song);
});
history.replaceState(null, "", location.pathname); // the token is in a cookie by now
start();
