// One agent's, or one team's, play of a game: its board or story, its outcome, and its transcripts.

const outcome = (seat) => seat.label ?? "solved";

function ending(seat, maxTurns) {
  const turns = seat.events.filter((event) => event !== "give_up").length;
  const used = `${turns} ${turns === 1 ? "turn" : "turns"}`;
  if (!seat.label) return `Solved in ${used}`;
  if (seat.events.at(-1) !== "give_up") {
    return turns === maxTurns ? `Out of turns after ${turns}` : `Ended unsolved after ${used}`;
  }
  return `${seat.label[0].toUpperCase()}${seat.label.slice(1)} after ${used}${seat.note && ": "}${seat.note}`;
}

// The latest move, and how the episode ended once it has.
function status(seat, turn, maxTurns) {
  const moved = Math.min(turn, seat.events.length - (seat.events.at(-1) === "give_up"));
  const latest = moved ? `Turn ${moved}: ${decision(seat, moved - 1)}` : "At the start";
  return turn < seat.events.length ? latest : `${latest}\n${ending(seat, maxTurns)}`;
}

class Card {
  constructor(game, grid, play, colour, watch) {
    const { seats } = play;
    const team = seats.length > 1;
    const pane = (Pane, seat, at) => team
      ? new Pane(`${play.name}, seat ${at + 1}: ${seat.name}`, seatColour(at), seat)
      : new Pane(play.name, colour, seat);
    this.seats = seats;
    this.maxTurns = play.maxTurns;
    this.board = game.maze && new Board(game.maze, grid, seats, colour);
    this.stories = game.maze ? [] : seats.map((seat, at) => pane(StoryPane, seat, at));
    this.chats = seats.flatMap((seat, at) => (seat.chat ? [pane(ChatPane, seat, at)] : []));
    this.tracer = game.maze && !team ? this.chats[0] : undefined;
    this.traceSteps = this.tracer?.at(0).trace.length ?? 0;
    this.hasTrace = Boolean(this.tracer?.exchanges.some(({ trace }) => trace.length));
    this.status = html("div", { class: "status" });
    this.watched = html("select", { "aria-label": "Seat" }, html("option", { value: "" }, "all seats"),
      ...seats.map((seat, at) => html("option", { value: at }, `${at + 1}: ${seat.name} (${outcome(seat)})`)));
    this.watched.addEventListener("change", () => watch(this.watched.value === "" ? null : Number(this.watched.value)));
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

  // `written` counts the steps of the traces, which come before turn 1. A null `seat` is all seats.
  draw(turn, written, seat, layers) {
    const { seats } = this;
    const watched = seats.length === 1 ? 0 : seats[seat] ? seat : null;
    const steps = Math.min(written, this.traceSteps);
    this.watched.value = watched ?? "";
    this.board?.draw(turn, watched, layers);
    const trace = (layers.trace && this.tracer?.at(turn).trace) || [];
    this.board?.trace.draw(turn ? trace : trace.slice(0, steps), !turn && written <= this.traceSteps);
    for (const pane of [...this.stories, ...this.chats]) {
      pane.node.hidden = watched !== null && pane.seat !== seats[watched];
      pane.draw(turn, steps);
    }
    const done = seats.filter((one) => !one.label && turn >= one.events.length).length;
    this.status.textContent = watched === null
      ? `${done} of ${seats.length} ${done === 1 ? "has" : "have"} arrived`
      : status(seats[watched], turn, this.maxTurns);
    const events = seats[watched]?.events ?? [];
    this.status.classList.toggle("lost", turn < events.length && LOST_TURNS.has(events[turn - 1]));
  }
}
