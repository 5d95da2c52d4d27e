// Filtering, folding and links. Without this script the page still shows everything.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const form = document.querySelector(".filter");
const search = form?.querySelector("input");
const chips = all(".filter button[value]");
const pressed = (button) => button.getAttribute("aria-pressed") === "true";
const press = (button, state) => button.setAttribute("aria-pressed", state);

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const statuses = chips.filter(pressed).map((chip) => chip.value);
  const active = words.length + statuses.length > 0;
  for (const item of all(".item")) {
    const text = `${item.id} ${item.dataset.words ?? ""} ${item.textContent}`.toLowerCase();
    const wanted = item.dataset.status.split(" ").some((status) => statuses.includes(status));
    item.hidden = (statuses.length > 0 && !wanted) || !words.every((word) => text.includes(word));
  }
  const empty = (root) => active && !root.querySelector(".item:not([hidden])");
  for (const group of all(".group")) group.hidden = empty(group);
  if (active) for (const group of all("details.group")) group.open = true;
  document.querySelector(".nothing").hidden = !empty(document);
}

function reveal() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (!target) return;
  if (target.closest("[hidden]")) {
    search.value = "";
    for (const chip of chips) press(chip, false);
    filter();
  }
  for (let fold = target; (fold = fold.closest("details")); fold = fold.parentElement) {
    fold.open = true;
  }
  target.scrollIntoView();
}

if (form) {
  form.hidden = false;
  form.onsubmit = (event) => event.preventDefault();
  search.oninput = filter;
  for (const button of all("button", form)) {
    button.onclick = () => {
      press(button, !pressed(button));
      if (button.value) filter();
      else for (const fold of all("main details")) fold.open = pressed(button);
    };
  }
}

let folded = [];
onbeforeprint = () => {
  folded = all("details:not([open])");
  for (const fold of folded) fold.open = true;
};
onafterprint = () => folded.forEach((fold) => (fold.open = false));
onhashchange = reveal;
reveal();
