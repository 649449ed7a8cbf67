// Pages work without this. It adds the theme switch, live updates and a few guards.
"use strict";

const root = document.documentElement;
const FOLLOW_MS = 600;
const REFRESH_MS = 20000;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
let leaving = false;

// Storage can be switched off, and then the choice lasts for one page.
function theme(chosen) {
  if (chosen) root.dataset.theme = chosen;
  try {
    if (chosen) localStorage.setItem("theme", chosen);
    else if (localStorage.getItem("theme")) root.dataset.theme = localStorage.getItem("theme");
  } catch {}
}

// What comes back was escaped by the server, like the page itself.
async function load(address) {
  const response = await fetch(address).catch(() => null);
  document.getElementById("offline").hidden = Boolean(response?.ok) || leaving;
  return response?.ok ? new DOMParser().parseFromString(await response.text(), "text/html") : null;
}

async function follow(list) {
  for (;;) {
    await pause(FOLLOW_MS);
    if (document.hidden || leaving) continue;
    const unfinished = list.querySelector('li:not([data-state="finished"])');
    const since = unfinished ? unfinished.dataset.step - 1 : (list.lastElementChild?.dataset.step ?? 0);
    const fresh = (await load(`${list.dataset.follow}?since=${since}`))?.getElementById("steps");
    if (!fresh || leaving) continue;
    if (fresh.dataset.stage !== list.dataset.stage) return location.reload();
    for (const step of [...fresh.children]) {
      const known = list.querySelector(`[data-step="${step.dataset.step}"]`);
      if (!known) list.append(step);
      else if (known.dataset.state !== step.dataset.state) known.replaceWith(step);
    }
  }
}

// Never under someone's hands: a list that moved could put another request's Approve under the pointer.
function isInUse() {
  const main = document.querySelector("main");
  const typed = [...main.querySelectorAll("input, textarea")].some((field) => field.value !== field.defaultValue);
  const chosen = [...main.querySelectorAll("select")].some((list) => list.selectedIndex > 0 && !list.selectedOptions[0].defaultSelected);
  const focused = main.querySelector("form :focus");
  return leaving || typed || chosen || focused || !getSelection().isCollapsed || main.querySelector("form:hover");
}

const actions = (main) => [...main.querySelectorAll("form")].map((form) => form.getAttribute("action")).join();

// It asks even while the page is in use, so that a service which is down is always reported.
async function refresh() {
  for (;;) {
    await pause(REFRESH_MS);
    const fresh = document.hidden ? null : await load(location.href);
    if (!fresh || isInUse()) continue;
    const [old, main] = [document, fresh].map((page) => page.querySelector("main"));
    main.classList.toggle("settling", actions(old) !== actions(main));
    for (const part of ["main", ".side nav"]) document.querySelector(part).replaceWith(fresh.querySelector(part));
  }
}

theme();

addEventListener("DOMContentLoaded", () => {
  document.getElementById("theme").addEventListener("click", () => {
    const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    theme(isDark ? "light" : "dark");
  });
  const steps = document.querySelector("[data-follow]");
  if (steps) follow(steps);
  if (document.querySelector("[data-refresh]")) refresh();
});

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  const question = event.submitter?.name === "ask" && event.submitter.value;
  if (leaving || (question && !confirm(question))) return event.preventDefault();
  if (question) event.submitter.removeAttribute("name");
  form.ariaBusy = "true";
  leaving = true;
});

// The second click of a double click can land on the next page, where another item's button has moved up.
addEventListener("click", (event) => event.detail > 1 && event.target.closest("form button") && event.preventDefault(), true);

// The Back button can bring a page back as it was left.
addEventListener("pageshow", (event) => event.persisted && location.reload());

addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("[data-choose]")) {
    event.preventDefault();
    document.getElementById("choose").hidden = false;
  }
  const search = document.querySelector('main input[type="search"]') ?? document.querySelector('input[type="search"]');
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});
