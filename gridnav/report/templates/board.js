// One agent's, or one team's, maze. It draws the stored paths and sights, and knows no rule of the game.

const THIN = 0.16;
const LOST_TURNS = new Set(["wall", "illegal", "blocked", "unusable", "cut_off"]);
const HEAT_STEPS = ["1", "2", "3–4", "5–8", "9+"];
const heatOpacity = (shade) => 0.16 + 0.2 * shade;
let boardsMade = 0;

function seatColour(seat) {
  return ["#2f6fde", "#e8710a", "#b83ba8", "#8a6a3b"][seat] ?? `hsl(${190 + ((85 * seat) % 220)} 60% 40%)`;
}

// Where tiles are drawn. On a lattice of cells, the rows and columns between them are thin.
class Grid {
  constructor({ walls, hasCells }) {
    this.rows = walls.length;
    this.cols = walls[0].length;
    this.edge = hasCells ? (at) => (at >> 1) * (1 + THIN) + (at & 1) * THIN : (at) => at;
    this.walls = "";
    walls.forEach((tiles, row) => {
      for (const run of tiles.matchAll(/#+/g)) {
        this.walls += this.box(row, run.index, row, run.index + run[0].length - 1);
      }
    });
  }

  box(top, left, bottom, right) {
    const [y0, x0] = [Math.max(top, 0), Math.max(left, 0)].map(this.edge);
    const [y1, x1] = [Math.min(bottom + 1, this.rows), Math.min(right + 1, this.cols)].map(this.edge);
    return `M${x0} ${y0}H${x1}V${y1}H${x0}z`;
  }

  tile([row, col]) {
    return this.box(row, col, row, col);
  }

  centre(tile) {
    return tile.map((at) => (this.edge(at) + this.edge(at + 1)) / 2).reverse();
  }

  line(tiles) {
    return "M" + tiles.map((tile) => this.centre(tile)).join("L");
  }
}

class Board {
  constructor(maze, grid, seats, colour) {
    Object.assign(this, { maze, grid, seats });
    const team = seats.length > 1;
    const [width, height] = [grid.edge(grid.cols), grid.edge(grid.rows)];
    const colours = seats.map((_, seat) => (team ? seatColour(seat) : colour));
    const size = Math.max(1, Math.max(width, height) / 18); // markers stay visible in a large maze
    const clip = `known-${boardsMade++}`;

    this.size = size;
    this.known = svg("path");
    this.heat = svg("g", { class: "heat" });
    this.trace = new TraceLayer(maze, grid);
    this.sight = svg("path", { class: "sight" });
    this.clipped = `url(#${clip})`;
    this.ground = svg(
      "g", {},
      svg("rect", { class: "floor", width, height }),
      this.heat,
      svg("path", { class: "walls", d: grid.walls }),
    );
    this.fog = svg(
      "g", {},
      svg("rect", { class: "fog", width, height }),
      svg("path", { class: "fog-walls", d: grid.walls }),
    );
    this.routes = maze.routes.map((route, seat) =>
      svg("path", {
        class: "route",
        d: grid.line(route),
        style: `stroke-width: ${0.09 * size}; stroke-dasharray: 0.01 ${0.2 * size};` +
          (team ? `stroke: ${colours[seat]}` : ""),
      }));
    this.trails = colours.map((stroke) =>
      svg("path", { class: "trail", stroke, style: `stroke-width: ${0.11 * size}` }));
    const mark = (tile, kind, letter, ink) => svg(
      "g", { class: kind, color: ink, transform: `translate(${grid.centre(tile)}) scale(${size})` },
      svg("rect", { x: -0.36, y: -0.36, width: 0.72, height: 0.72, rx: 0.16 }),
      svg("text", {}, letter),
    );
    const start = team ? "" : mark(maze.routes[0][0], "mark", "S", "#667085");
    this.goals = maze.routes.map((route, seat) => team
      ? mark(route.at(-1), "mark", `${seat + 1}`, colours[seat])
      : mark(route.at(-1), "mark solid", "G", "#12956f"));
    this.walkers = colours.map((paint, seat) =>
      svg("g", { class: "walker" }, svg("circle", { r: 0.29, fill: paint }),
        team ? svg("text", { fill: "#fff" }, `${seat + 1}`) : ""));
    this.node = svg(
      "svg", { class: "board", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "The maze" },
      svg("clipPath", { id: clip }, this.known),
      this.fog, this.ground, svg("rect", { class: "edge", width, height }), this.trace.node,
      ...this.routes, ...this.trails, this.sight, start, ...this.goals, ...this.walkers,
    );
  }

  // `watched` is the seat whose view and visits are shown, or null for all of them.
  draw(turn, watched, layers) {
    const { grid, maze } = this;
    const paths = this.seats.map((seat) => seat.path.slice(0, turn + 1));
    const shown = (seat) => watched === null || watched === seat;
    const visits = new Map();
    paths.forEach((path, seat) => {
      const { events, label } = this.seats[seat];
      const walker = this.walkers[seat];
      const [x, y] = grid.centre(path.at(-1));
      walker.style.transform = `translate(${x}px, ${y}px) scale(${this.size})`;
      walker.dataset.tile = path.at(-1);
      walker.classList.toggle("lost", LOST_TURNS.has(events[turn - 1]));
      const left = paths.length > 1 && turn >= events.length && (!label || events.at(-1) === "give_up");
      walker.style.display = left ? "none" : "";
      this.goals[seat].classList.toggle("reached", left && !label);
      const trail = path.slice(maze.moves === "cell" ? -5 : -9);
      this.trails[seat].setAttribute("d", shown(seat) && !left ? grid.line(trail) : "");
      const watcher = layers.fog && watched !== null && watched !== seat && this.seats[watched].sight;
      const hidden = Boolean(watcher) && !watcher.others[Math.min(turn, watcher.others.length - 1)].includes(seat);
      for (const node of [walker, this.goals[seat]]) node.classList.toggle("unseen", hidden);
      this.routes[seat].style.display = layers.route && shown(seat) ? "" : "none";
      // Standing still, as after a wall hit, is no new visit.
      for (const tile of shown(seat) ? path.filter((one, at) => `${one}` !== `${path[at - 1]}`) : []) {
        const key = tile[0] * grid.cols + tile[1];
        visits.set(key, { tile, count: (visits.get(key)?.count ?? 0) + 1 });
      }
    });

    const shades = HEAT_STEPS.map(() => "");
    for (const { tile, count } of layers.heat ? visits.values() : []) {
      shades[Math.min(4, Math.ceil(Math.log2(count)))] += grid.tile(tile);
    }
    this.heat.replaceChildren(
      ...shades.map((d, shade) => svg("path", { d, opacity: heatOpacity(shade) })));

    const sights = this.seats.filter((one, seat) => shown(seat) && one.sight).map((one) => one.sight);
    const foggy = layers.fog && sights.length > 0;
    this.fog.style.display = foggy ? "" : "none";
    this.ground.setAttribute("clip-path", foggy ? this.clipped : "none");
    const seen = foggy ? sights.flatMap(({ revealed }) => revealed.slice(0, turn + 1).flat()) : [];
    const tileAt = (number) => [Math.floor(number / grid.cols), number % grid.cols];
    this.known.setAttribute("d", seen.map((number) => grid.tile(tileAt(number))).join(""));
    const frames = foggy && watched !== null ? sights[0].frame : [];
    const frame = frames[Math.min(turn, frames.length - 1)];
    this.sight.setAttribute("d", frame ? grid.box(...frame) : "");
  }
}
