// The replay viewer: the list of games, the clock, and what each agent read and said.

const data = JSON.parse(byId("data").textContent);
const EVENTS = {
  moved: "",
  waited: "",
  wall: "hit a wall",
  illegal: "an illegal move",
  blocked: "blocked by another agent",
  unusable: "unusable reply",
  cut_off: "reply cut off",
  give_up: "gave up",
};

const outcome = (seat) => seat.label ?? "solved";
const gameTitle = (game) => `${data.tiers[game.tier]}, episode ${game.index}`;

function agentName(name, colour) {
  return html("span", { class: "agent", title: name },
    html("i", { style: `background: ${colour}` }), html("span", {}, name));
}

function message([role, text]) {
  return html("div", { class: "message", "data-role": role }, html("b", {}, role), html("pre", {}, text));
}

function decision(seat, turn) {
  return [seat.choices[turn], EVENTS[seat.events[turn]]].filter(Boolean).join(", ");
}

function status(seat, turn, maxTurns) {
  const turns = seat.events.filter((event) => event !== "give_up").length;
  if (turn < seat.events.length) return turn ? `Turn ${turn}: ${decision(seat, turn - 1)}` : "At the start";
  const used = `${turns} ${turns === 1 ? "turn" : "turns"}`;
  if (seat.label === "gave up") return `Gave up after ${used}${seat.note && ": "}${seat.note}`;
  if (!seat.label) return `Solved in ${used}`;
  return turns === maxTurns ? `Out of turns after ${turns}` : `Ended unsolved after ${used}`;
}

// What a model read where it stands now, beside what it answered. Its instructions are folded away.
function chatPane(name, colour, seat) {
  const instructions = html("details", {}, html("summary", {}, "Instructions"),
    ...seat.chat[0].filter(([role]) => role === "system").map(message));
  const [read, said] = [0, 1].map(() => html("div", { class: "messages", tabindex: 0 }));
  const when = html("small");
  return {
    node: html("div", { class: "chat" }, html("div", { class: "title" }, agentName(name, colour), when),
      html("div", { class: "exchange" }, read, said)),
    draw(turn) {
      const at = Math.min(turn, seat.chat.length - 1);
      const parts = seat.chat[at].filter(([role]) => at || role !== "system");
      const reply = parts.findIndex(([role]) => ["assistant", "reasoning", "tool call"].includes(role));
      const replies = reply < 0 ? [] : parts.splice(reply);
      read.scrollTop = said.scrollTop = 0;
      when.textContent = at < seat.events.length ? `deciding turn ${at + 1}` : "after the last turn";
      read.replaceChildren(instructions.children.length > 1 ? instructions : "", ...parts.map(message));
      said.replaceChildren(...replies.map(message));
      const silence = at < seat.events.length ? "The model was not called in this turn." : "The episode is over.";
      if (!replies.length) said.append(html("small", {}, silence));
    },
  };
}

// A text game so far: each observation, and the action that followed it.
function storyPane(name, colour, seat) {
  const messages = html("div", { class: "messages", tabindex: 0 });
  return {
    node: html("div", { class: "chat" }, html("div", { class: "title" }, agentName(name, colour)), messages),
    draw(turn) {
      messages.replaceChildren(...seat.observations.slice(0, turn + 1).flatMap((text, at) => [
        at ? message(["action", decision(seat, at - 1)]) : "",
        message(["game", text]),
      ]));
      messages.scrollTop = messages.scrollHeight;
    },
  };
}

class Card {
  constructor(game, grid, play, redraw) {
    const { seats } = play;
    const colour = data.agents[play.agent][1];
    const team = seats.length > 1;
    const seatName = (seat, number) => (team ? `${play.name}, seat ${number + 1}: ${seat.name}` : play.name);
    this.seats = seats;
    this.maxTurns = play.maxTurns;
    this.board = game.maze && new Board(game.maze, grid, seats, colour);
    this.stories = game.maze ? [] : seats.map((seat, at) => storyPane(seatName(seat, at), colour, seat));
    this.chats = seats.flatMap((seat, at) => (seat.chat ? [chatPane(seatName(seat, at), colour, seat)] : []));
    this.status = html("div", { class: "status" });
    this.watched = html("select", { "aria-label": "Seat" }, html("option", { value: "" }, "all seats"),
      ...seats.map((seat, at) => html("option", { value: at }, `${at + 1}: ${seat.name} (${outcome(seat)})`)));
    this.watched.addEventListener("change", redraw);
    const labels = seats.map(outcome);
    const badges = [...new Set(labels)].map((label) =>
      html("span", { class: "badge", "data-label": label },
        team ? `${labels.filter((one) => one === label).length} ${label}` : label));
    const shown = html("div", { class: "shown" },
      ...(this.board ? [agentName(play.name, colour), this.board.node] : this.stories.map((one) => one.node)),
      html("div", { class: "verdict", title: "How the episode ended" }, ...badges, html("small", {}, `final score ${play.score}`)),
      this.status, team ? this.watched : "");
    // A maze stays in view beside its transcripts, however far those scroll.
    const chats = html("div", { class: "chats" }, ...this.chats.map((chat) => chat.node));
    this.node = html("div", { class: this.chats.length ? "play talking" : "play" }, shown, chats);
  }

  draw(turn, layers) {
    const { seats } = this;
    const watched = seats.length === 1 ? 0 : this.watched.value === "" ? null : Number(this.watched.value);
    this.board?.draw(turn, watched, layers);
    for (const one of [...this.stories, ...this.chats]) one.draw(turn);
    const done = seats.filter((seat) => !seat.label && turn >= seat.events.length).length;
    const text = watched === null ? `${done} of ${seats.length} ${done === 1 ? "has" : "have"} arrived` : status(seats[watched], turn, this.maxTurns);
    this.status.textContent = this.status.title = text;
    const events = seats[watched]?.events ?? [];
    this.status.classList.toggle("lost", turn < events.length && LOST_TURNS.has(events[turn - 1]));
  }
}

function startViewer() {
  const scrub = byId("scrub");
  const filters = ["tier", "agent", "label"].map((name) => byId(`${name}-filter`));
  const [tierFilter, agentFilter, labelFilter] = filters;
  let cards = [];
  let timer = null;

  function draw() {
    const layers = Object.fromEntries(["route", "heat", "fog"].map((name) => [name, byId(`show-${name}`).checked]));
    byId("turn").textContent = `turn ${scrub.value} of ${scrub.max}`;
    for (const card of cards) card.draw(scrub.valueAsNumber, layers);
  }

  function move(turns) {
    scrub.value = scrub.valueAsNumber + turns;
    draw();
  }

  function run(playing) {
    clearInterval(timer);
    timer = null;
    byId("play").setAttribute("aria-pressed", playing);
    if (!playing) return;
    if (scrub.value === scrub.max) move(-scrub.valueAsNumber);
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

  function open(game, button) {
    for (const other of byId("games").children) other.setAttribute("aria-pressed", other === button);
    const grid = game.maze && new Grid(game.maze);
    const plays = game.plays.toSorted((first, second) => chosen(second) - chosen(first));
    cards = plays.map((play) => new Card(game, grid, play, draw));
    const roomy = !grid || plays.length < 3;
    byId("plays").style.setProperty("--width", roomy ? "360px" : plays.length < 4 ? "260px" : "200px");
    byId("plays").replaceChildren(...cards.map((card) => card.node));
    byId("game-task").textContent = game.task ?? "";
    const optimal = game.maze?.routes.length === 1 ? ` · ${game.maze.routes[0].length - 1} steps at best` : "";
    byId("game-title").textContent = gameTitle(game) + optimal;
    byId("show-route").parentElement.hidden = byId("show-heat").parentElement.hidden = !grid;
    byId("heat-key").hidden = !grid;
    byId("show-fog").parentElement.hidden = !game.maze?.local;
    byId("no-fog").hidden = !plays.some((play) => play.seats.some((seat) => seat.sight === null));
    scrub.max = Math.max(...plays.flatMap((play) => play.seats.map((seat) => seat.events.length)));
    step(-scrub.valueAsNumber);
  }

  const allows = (filter, value) => filter.value === "" || filter.value === `${value}`;
  const chosen = (play) =>
    allows(agentFilter, play.agent) && play.seats.some((seat) => allows(labelFilter, outcome(seat)));

  function list() {
    const games = data.games.filter((game) => allows(tierFilter, game.tier) && game.plays.some(chosen));
    const buttons = games.map((game) => {
      const pips = game.plays.map((play) => {
        const label = play.seats.find((seat) => seat.label)?.label ?? "solved";
        return html("i", { "data-label": label, title: `${play.name}: ${label}` });
      });
      const button = html("button", {}, gameTitle(game), html("span", { class: "pips" }, ...pips));
      button.addEventListener("click", () => open(game, button));
      return button;
    });
    byId("games").replaceChildren(...buttons);
    byId("no-game").hidden = games.length > 0;
    byId("stage").hidden = games.length === 0;
    run(false);
    buttons[0]?.click();
  }

  const offer = (filter, value, text) => filter.append(html("option", { value }, text));
  const seen = new Set(data.games.flatMap((game) => game.plays.flatMap((play) => play.seats.map(outcome))));
  data.tiers.forEach((tier, at) => offer(tierFilter, at, tier));
  data.agents.forEach(([name], at) => offer(agentFilter, at, name));
  for (const label of [...data.failures, "solved"]) if (seen.has(label)) offer(labelFilter, label, label);
  for (const filter of filters) filter.addEventListener("change", list);
  for (const box of document.querySelectorAll(".layers input")) box.addEventListener("change", draw);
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
    const failsSo = (play) => `${play.agent}` === agent && play.seats.some((seat) => seat.label === label);
    if (!data.games.some((game) => `${game.tier}` === tier && game.plays.some(failsSo))) {
      link.removeAttribute("href"); // too large for the page
      continue;
    }
    link.addEventListener("click", () => {
      filters.forEach((filter, at) => (filter.value = values[at]));
      list();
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
  list();
}

if (byId("viewer")) startViewer();
