// The replay viewer: the list of games, the clock, and what each agent read and said.

const data = JSON.parse(byId("data").textContent);
const EVENTS = {
  moved: "",
  waited: "",
  wall: "hit a wall",
  blocked: "blocked by another agent",
  unusable: "unusable reply",
  cut_off: "reply cut off",
  give_up: "gave up",
};

const outcome = (seat) => seat.label ?? "solved";
const gameTitle = (game) => `${data.tiers[game.tier]} #${game.index}`;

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

function status(seat, turn) {
  const turns = seat.events.filter((event) => event !== "give_up").length;
  if (turn < seat.events.length) return turn ? `Turn ${turn}: ${decision(seat, turn - 1)}` : "At the start";
  if (seat.label === "gave up") return `Gave up after ${turns} turns${seat.note && ": "}${seat.note}`;
  return `${seat.label ? "Ended" : "Solved"} in ${turns} ${turns === 1 ? "turn" : "turns"}`;
}

// What a model read where it stands now, beside what it answered. Its instructions are folded away.
function chatPane(name, colour, seat) {
  const instructions = html("details", {}, html("summary", {}, "Instructions"),
    ...seat.chat[0].filter(([role]) => role === "system").map(message));
  const [read, said] = [0, 1].map(() => html("div", { class: "messages", tabindex: 0 }));
  const when = html("small");
  const last = seat.chat.findLastIndex((parts) => parts.length);
  return {
    node: html("div", { class: "chat" }, html("div", { class: "title" }, agentName(name, colour), when),
      html("div", { class: "exchange" }, read, said)),
    draw(turn) {
      const at = Math.min(turn, last);
      const parts = seat.chat[at].filter(([role]) => at || role !== "system");
      const reply = parts.findIndex(([role]) => ["assistant", "reasoning", "tool call"].includes(role));
      const replies = reply < 0 ? [] : parts.splice(reply);
      when.textContent = at < seat.events.length ? `deciding turn ${at + 1}` : "after the last turn";
      read.replaceChildren(instructions.children.length > 1 ? instructions : "", ...parts.map(message));
      said.replaceChildren(...replies.map(message));
      if (!replies.length) said.append(html("small", {}, "The model was not called."));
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
    this.node = html("div", { class: "play" },
      ...(this.board ? [agentName(play.name, colour), this.board.node] : this.stories.map((one) => one.node)),
      html("div", { class: "verdict" }, ...badges, html("small", {}, `score ${play.score}`)),
      this.status, team ? this.watched : "");
  }

  draw(turn, layers) {
    const { seats } = this;
    const watched = seats.length === 1 ? 0 : this.watched.value === "" ? null : Number(this.watched.value);
    this.board?.draw(turn, watched, layers);
    for (const one of [...this.stories, ...this.chats]) one.draw(turn);
    const done = seats.filter((seat) => !seat.label && turn >= seat.events.length).length;
    const text = watched === null ? `${done} of ${seats.length} have arrived` : status(seats[watched], turn);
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
    const roomy = !grid || grid.cols > 25 || plays.length < 3;
    byId("plays").style.setProperty("--width", roomy ? "360px" : plays.length < 4 ? "260px" : "200px");
    byId("plays").replaceChildren(...cards.map((card) => card.node));
    byId("chats").replaceChildren(...cards.flatMap((card) => card.chats.map((chat) => chat.node)));
    const optimal = game.maze?.routes.length === 1 ? ` · ${game.maze.routes[0].length - 1} steps at best` : "";
    byId("game-title").textContent = gameTitle(game) + optimal;
    byId("show-route").parentElement.hidden = byId("show-heat").parentElement.hidden = !grid;
    byId("show-fog").parentElement.hidden = !grid || game.maze.radius === null;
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
  byId("viewer").addEventListener("keydown", (event) => {
    const action = {
      ArrowLeft: () => step(-1),
      ArrowRight: () => step(1),
      " ": event.target.matches("#stage, #scrub, #games button[aria-pressed=true]") && (() => run(timer === null)),
    }[event.key];
    if (!action || event.target.matches("select")) return;
    event.preventDefault();
    action();
  });
  list();
}

if (byId("viewer")) startViewer();
