// The replay viewer: the list of games, the clock, and the address that leads back to one moment.

const data = JSON.parse(byId("data").textContent);
const ADDRESS = "#replays?";
const LAYERS = ["route", "heat", "trace", "fog"];

// Suites of two seeds have two games with one index.
const titles = new Map();
for (const game of data.games) {
  const title = `${data.tiers[game.tier]}, episode ${game.index}`;
  titles.set(title, (titles.get(title) ?? 0) + 1);
  game.title = titles.get(title) > 1 ? `${title} (${titles.get(title)})` : title;
}

function startViewer() {
  const scrub = byId("scrub");
  const filters = { tier: byId("tier-filter"), agent: byId("agent-filter"), outcome: byId("label-filter") };
  // The reader's place. Below 0, `time` counts the steps of the traces that are yet to be written.
  let game = data.games.find((one) => one.tier === data.firstTier);
  let time = -Infinity;
  let seat = null;
  let cards = [];
  let timer = null;
  let addressTimer = null;

  function draw() {
    const layers = Object.fromEntries(LAYERS.map((name) => [name, byId(`show-${name}`).checked]));
    scrub.value = Math.max(Math.min(time, scrub.max), scrub.min);
    const [turn, written] = [Math.max(scrub.value, 0), scrub.value - scrub.min];
    byId("turn").textContent = scrub.min < 0 && !turn ? `trace ${written} of ${-scrub.min}` : `turn ${turn} of ${scrub.max}`;
    for (const card of cards) card.draw(turn, written, seat, layers);
  }

  function move(turns) {
    time = scrub.valueAsNumber + turns;
    draw();
    keepPlace();
  }

  function run(playing) {
    clearInterval(timer);
    timer = null;
    byId("play").setAttribute("aria-pressed", playing);
    if (!playing) return;
    if (scrub.value === scrub.max) move(-Infinity);
    const perSecond = Number(byId("speed").value);
    const frames = Math.min(perSecond, 30);
    timer = setInterval(() => {
      move(perSecond / frames);
      if (scrub.value === scrub.max) run(false);
    }, 1000 / frames);
  }

  function step(turns) {
    run(false);
    move(turns);
  }

  function watch(chosenSeat) {
    seat = chosenSeat;
    draw();
    keepPlace();
  }

  const allows = (filter, value) => filter.value === "" || filter.value === `${value}`;
  const ofTheAgent = (play) => allows(filters.agent, play.agent);
  const chosen = (play) => ofTheAgent(play) && play.seats.some((one) => allows(filters.outcome, outcome(one)));

  function open() {
    for (const button of byId("games").children) button.setAttribute("aria-pressed", button.value === game.title);
    const grid = game.maze && new Grid(game.maze);
    const plays = game.plays.filter(ofTheAgent).sort((first, second) => chosen(second) - chosen(first));
    cards = plays.map((play) => new Card(game, grid, play, data.agents[play.agent][1], watch));
    const roomy = !grid || plays.length < 3;
    byId("plays").style.setProperty("--width", roomy ? "360px" : plays.length < 4 ? "260px" : "200px");
    byId("plays").replaceChildren(...cards.map((card) => card.node));
    byId("game-task").textContent = game.task ?? "";
    const optimal = game.maze?.routes.length === 1 ? ` · ${game.maze.routes[0].length - 1} steps at best` : "";
    byId("game-title").textContent = game.title + optimal;
    byId("show-route").parentElement.hidden = byId("show-heat").parentElement.hidden = !grid;
    byId("heat-key").hidden = !grid;
    byId("show-trace").parentElement.hidden = !cards.some((card) => card.hasTrace);
    byId("show-fog").parentElement.hidden = !game.maze?.local;
    byId("no-fog").hidden = !plays.some((play) => play.seats.some((one) => one.sight === null));
    scrub.min = -Math.max(...cards.map((card) => card.traceSteps));
    scrub.max = Math.max(...plays.flatMap((play) => play.seats.map((one) => one.events.length)));
    run(false);
    draw();
  }

  // The open game stays open, at its turn, if it fits the filters.
  function list() {
    const games = data.games.filter((one) => allows(filters.tier, one.tier) && one.plays.some(chosen));
    byId("games").replaceChildren(...games.map((one) => {
      const pips = one.plays.filter(ofTheAgent).map((play) => {
        const label = play.seats.find((player) => player.label)?.label ?? "solved";
        return html("i", { "data-label": label, title: `${play.name}: ${label}` });
      });
      const button = html("button", { value: one.title }, one.title, html("span", { class: "pips" }, ...pips));
      button.addEventListener("click", () => {
        [game, time] = [one, -Infinity];
        open();
        keepPlace();
      });
      return button;
    }));
    byId("no-game").hidden = games.length > 0;
    byId("stage").hidden = games.length === 0;
    if (!games.length) return run(false);
    if (!games.includes(game)) [game, time] = [games[0], -Infinity];
    open();
    byId("games").scrollTop = byId("games").children[games.indexOf(game)].offsetTop - 40;
  }

  // The address has names, so it outlives a new report. Browsers limit how often it may change.
  function keepPlace() {
    if (!game) return;
    byId("no-place").hidden = true;
    addressTimer ??= setTimeout(() => {
      addressTimer = null;
      const place = new URLSearchParams({ game: game.title, turn: scrub.value });
      for (const [name, filter] of Object.entries(filters)) {
        if (filter.value) place.set(name, filter.selectedOptions[0].textContent);
      }
      if (seat !== null) place.set("seat", seat + 1);
      for (const name of LAYERS) if (!byId(`show-${name}`).checked) place.append("hide", name);
      history.replaceState(null, "", ADDRESS + place);
    }, 320);
  }

  function goTo(place) {
    for (const [name, filter] of Object.entries(filters)) {
      filter.value = [...filter.options].findLast((one) => one.textContent === place.get(name))?.value ?? "";
    }
    for (const name of LAYERS) byId(`show-${name}`).checked = !place.getAll("hide").includes(name);
    const found = data.games.find((one) => one.title === place.get("game"));
    byId("no-place").hidden = Boolean(found);
    if (found) [game, time] = [found, parseInt(place.get("turn")) || 0];
    seat = place.get("seat") > 0 ? place.get("seat") - 1 : null;
    list();
    byId("viewer").scrollIntoView();
  }

  function followAddress() {
    if (location.hash.startsWith(ADDRESS)) goTo(new URLSearchParams(location.hash.slice(ADDRESS.length)));
  }

  const offer = (filter, value, text) => filter.append(html("option", { value }, text));
  const plays = data.games.flatMap((one) => one.plays);
  const seen = new Set(plays.flatMap((play) => play.seats.map(outcome)));
  data.tiers.forEach((tier, at) => offer(filters.tier, at, tier));
  data.agents.forEach(([name], at) => plays.some((play) => play.agent === at) && offer(filters.agent, at, name));
  for (const label of [...data.failures, "solved"]) if (seen.has(label)) offer(filters.outcome, label, label);
  for (const filter of Object.values(filters)) filter.addEventListener("change", list);
  for (const name of LAYERS) byId(`show-${name}`).addEventListener("change", draw);
  byId("viewer").addEventListener("change", keepPlace);
  scrub.addEventListener("input", () => step(0));
  byId("back").addEventListener("click", () => step(-1));
  byId("step").addEventListener("click", () => step(1));
  byId("play").addEventListener("click", () => run(timer === null));
  byId("speed").addEventListener("change", () => run(timer !== null));
  byId("heat-key").append(...HEAT_STEPS.flatMap((visits, shade) =>
    [html("i", { style: `opacity: ${heatOpacity(shade)}` }), visits]));
  for (const link of document.querySelectorAll("[data-watch]")) {
    const values = link.dataset.watch.split(",");
    const [tier, agent, label] = values;
    const failsSo = (play) => `${play.agent}` === agent && play.seats.some((one) => one.label === label);
    if (!data.games.some((one) => `${one.tier}` === tier && one.plays.some(failsSo))) {
      link.removeAttribute("href"); // the page holds no such replay
      continue;
    }
    link.addEventListener("click", () => {
      Object.values(filters).forEach((filter, at) => (filter.value = values[at]));
      list();
      keepPlace();
    });
  }
  // Whatever has the focus, the keys step while the viewer is on screen. Up and down work a list.
  document.addEventListener("keydown", (event) => {
    const { top, bottom } = byId("viewer").getBoundingClientRect();
    const active = (top < innerHeight && bottom > 0) || byId("viewer").contains(event.target);
    const action = {
      ArrowLeft: () => step(-1),
      ArrowRight: () => step(1),
      " ": event.target.matches("#stage, #scrub, #games button[aria-pressed=true]") && (() => run(timer === null)),
    }[event.key];
    if (!action || !active || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  });
  addEventListener("hashchange", followAddress);
  list();
  followAddress();
}

if (byId("viewer")) startViewer();
