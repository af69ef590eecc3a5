// What a model read and answered, and what a text game said.

const EVENTS = {
  moved: "",
  waited: "",
  wall: "hit a wall",
  illegal: "an illegal move",
  blocked: "blocked by another agent",
  unusable: "unusable reply",
  cut_off: "reply cut off",
  give_up: "no further move",
};
const PICTURE = /((?:^(?!.*(?:\p{L}{3}|UP)).+(?:\n|$)){3,})/mu; // three or more lines with no word

const isReply = ([role]) => ["assistant", "reasoning", "tool call"].includes(role);

function decision(seat, turn) {
  return [seat.choices[turn], EVENTS[seat.events[turn]]].filter(Boolean).join(", ");
}

function agentName(name, colour) {
  return html("span", { class: "agent" }, html("i", { style: `background: ${colour}` }), html("span", {}, name));
}

// Prose wraps. A picture's rows never do: its letters shrink to fit, and then it scrolls.
function withPictures(text) {
  return text.split(PICTURE).map((part, at) => {
    const columns = Math.max(...part.split("\n").map((row) => row.length));
    return at % 2 ? html("span", { class: "picture", style: `--columns: ${columns}` }, part) : part;
  });
}

function message([role, text], marked) {
  const parts = marked
    ? [...withPictures(text.slice(0, marked.from)), html("mark", {}, text.slice(marked.from, marked.to)),
      ...withPictures(text.slice(marked.to))]
    : withPictures(text);
  return html("div", { class: "message", "data-role": role }, html("b", {}, role), html("pre", {}, ...parts));
}

// Where the route at the end of a text spells each of these choices, or nothing if it spells others.
function stepsIn(text, choices) {
  const start = [...text.matchAll(/route:/gi)].at(-1)?.index ?? 0;
  const words = [...new Set([...choices, ...Object.keys(WAYS)])].sort((one, other) => other.length - one.length);
  const anyWord = words.map((word) => word.replace(/[^\w ]/g, "\\$&")).join("|");
  const found = [...text.slice(start).matchAll(new RegExp(`(?<!\\w)(?:${anyWord})(?!\\w)`, "gi"))];
  if (!choices.every((choice, at) => found[at]?.[0].toLowerCase() === choice.toLowerCase())) return null;
  return found.map((one) => ({ from: start + one.index, to: start + one.index + one[0].length }));
}

// The messages of one decision, which also serve the later turns that called no model, as in a plan.
class Exchange {
  constructor(seat, first, end) {
    const parts = seat.chat[first].filter(([role]) => first || role !== "system");
    const reply = parts.findIndex(isReply);
    this.replies = reply < 0 ? [] : parts.splice(reply);
    this.prompts = parts;
    this.first = first;
    this.answer = this.replies.findLast(([role]) => role === "assistant");
    this.trace = readTrace(this.answer?.[1] ?? "");
    this.turns = Array.from({ length: end - first }, (_, at) => first + at).filter((turn) => seat.choices[turn]);
    const choices = this.turns.map((turn) => seat.choices[turn]);
    if (end - first < 2 || !this.replies.length || !choices.length) return;
    this.route = this.answer;
    this.steps = stepsIn(this.answer?.[1] ?? "", choices);
    if (this.steps) return;
    this.replies.push((this.route = ["played", choices.join(", ")])); // it wrote "DOWN x3", or the like
    this.steps = stepsIn(this.route[1], choices);
  }

  // The reply with this turn's step marked.
  said(turn) {
    const step = this.steps?.[this.turns.indexOf(turn)];
    return this.replies.map((part) => message(part, part === this.route && step));
  }

  // The reply as far as this many steps of its trace.
  begun(steps) {
    const last = this.trace[steps - 1];
    return last ? [message(["assistant", this.answer[1].slice(0, last.to)], last)] : [];
  }
}

// The prompt and the reply that led to the latest turn. The instructions are folded away.
class ChatPane {
  constructor(name, colour, seat) {
    const overflow = seat.label === "out of context" ? seat.events.length - 1 : 0; // asked, with no reply
    const firsts = [...seat.chat.keys()].filter((turn) =>
      !turn || turn === overflow || (turn < seat.events.length && seat.chat[turn].some(isReply)));
    const rules = seat.chat[0].filter(([role]) => role === "system").map((part) => message(part));
    this.seat = seat;
    this.exchanges = firsts.map((first, at) => new Exchange(seat, first, firsts[at + 1] ?? seat.events.length));
    this.instructions = rules.length ? html("details", {}, html("summary", {}, "Instructions"), ...rules) : "";
    [this.read, this.said] = [0, 1].map(() => html("div", { class: "messages", tabindex: 0 }));
    this.when = html("small");
    this.node = html("div", { class: "chat" }, html("div", { class: "title" }, agentName(name, colour), this.when),
      html("div", { class: "exchange" }, this.read, this.said));
  }

  at(turn) {
    return this.exchanges.findLast(({ first }) => first < Math.max(turn, 1));
  }

  // `written` counts the steps of the first trace, which come before turn 1.
  draw(turn, written) {
    const { seat, read, said } = this;
    const [exchange, played] = [this.at(turn), Math.min(turn, seat.events.length)];
    if (this.drawn === `${played} ${written}`) return; // the reader may have scrolled
    this.drawn = `${played} ${written}`;
    if (exchange !== this.shown) {
      this.shown = exchange;
      this.when.textContent = `asked in turn ${exchange.first + 1}`;
      read.replaceChildren(this.instructions, ...exchange.prompts.map((part) => message(part)));
      read.scrollTop = said.scrollTop = 0;
    }
    const replies = played ? exchange.said(played - 1 - (seat.events[played - 1] === "give_up")) : exchange.begun(written);
    const later = seat.chat.slice(exchange.first + 1, played + (played === seat.events.length)).flat();
    const silence = html("small", {}, played ? "The model gave no reply." : "Step forward to see the reply.");
    said.replaceChildren(...(replies.length ? replies : [silence]), ...later.map((part) => message(part)));
    const mark = said.querySelector("mark");
    const below = mark && mark.getBoundingClientRect().top - said.getBoundingClientRect().top;
    if (mark && (below < 0 || below > said.clientHeight - 30)) said.scrollTop += below - said.clientHeight / 2;
  }
}

// A text game so far: each action, and the game's answer if it gave one.
class StoryPane {
  constructor(name, colour, seat) {
    this.seat = seat;
    this.messages = html("div", { class: "messages", tabindex: 0 });
    this.node = html("div", { class: "chat" }, html("div", { class: "title" }, agentName(name, colour)), this.messages);
  }

  draw(turn) {
    const { seat, messages } = this;
    if (this.drawn === turn) return;
    this.drawn = turn;
    messages.replaceChildren(...seat.observations.slice(0, turn + 1).flatMap((text, at) => [
      at ? message(["action", decision(seat, at - 1)]) : "",
      text ? message(["game", text]) : html("small", {}, "No new answer from the game."),
    ]));
    messages.scrollTop = messages.scrollHeight;
  }
}
