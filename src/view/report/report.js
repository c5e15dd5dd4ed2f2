// Filtering and unfolding for the report page, which can be read without either.
const SEARCH_DELAY_MS = 120;

const byId = (id) => document.getElementById(id);
const agents = [...document.querySelectorAll(".agent")];
const phases = [...document.querySelectorAll(".phase")].map((element) => ({ element, startsOpen: element.open }));
const searchTexts = new Map();

function searchTextOf(agent) {
  if (!searchTexts.has(agent)) {
    const parts = [...agent.querySelectorAll(".label, pre")].map((part) => part.textContent);
    searchTexts.set(agent, [agent.id, ...parts].join("\n").toLowerCase());
  }
  return searchTexts.get(agent);
}

function filter() {
  const [words, kind] = [byId("search").value.trim().toLowerCase(), byId("kind").value];
  const isFiltered = Boolean(words || kind);
  for (const agent of agents) {
    const isOfKind = !kind || agent.dataset.kinds.split(" ").includes(kind);
    agent.hidden = !isOfKind || (words !== "" && !searchTextOf(agent).includes(words));
  }
  for (const { element, startsOpen } of phases) {
    element.hidden = !element.querySelector(".agent:not([hidden])");
    element.open = isFiltered || startsOpen;
  }
  byId("matches").value = isFiltered ? `${agents.filter(({ hidden }) => !hidden).length} of ${agents.length}` : "";
}

function toggleAll({ currentTarget: button }) {
  const isOpening = button.classList.toggle("expanded");
  for (const agent of agents) agent.open = isOpening && !agent.hidden;
  if (isOpening) { for (const { element } of phases) element.open = true; }
  button.textContent = isOpening ? "Collapse all" : "Expand all";
}

function reveal(hash) {
  const agent = agents.find(({ id }) => `#${id}` === hash);
  if (!agent) return;
  if (agent.hidden) {
    byId("search").value = byId("kind").value = "";
    filter();
  }
  agent.open = agent.parentElement.open = true;
  agent.scrollIntoView();
}

if (agents.length) {
  let typing;
  document.querySelector(".controls").hidden = false;
  byId("search").addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(filter, SEARCH_DELAY_MS);
  });
  byId("kind").addEventListener("change", filter);
  byId("expand").addEventListener("click", toggleAll);
  document.addEventListener("click", ({ target }) => reveal(target.closest("a")?.hash));
  reveal(location.hash);
}

addEventListener("beforeprint", () => {
  for (const fold of document.querySelectorAll(".banner details")) fold.open = true;
});
