// The trace that a tiny language model writes before its route, read from its reply and drawn.
//
//   Goal: (5,5)     it names the goal             (3,5) DOWN   it finds a cell, and notes the way back
//   (5,5):          it goes on from this cell     (3,5) seen   it comes to a cell again
//   start           it has met the start

const WAYS = { UP: [-1, 0], DOWN: [1, 0], LEFT: [0, -1], RIGHT: [0, 1] };
const TRACE_STEP = /(\s*)(?:(Goal: )?\((\d+),(\d+)\)(:| seen| (UP|DOWN|LEFT|RIGHT)(?:, \6,)?)?|start)/gy;

// Each step, and its place in the text. There is none if any of the reasoning has another form.
function readTrace(text) {
  const opening = /^\s*<think>/.exec(text)?.[0].length;
  if (!opening) return [];
  const thought = text.slice(opening).split("</think>")[0].trimEnd();
  const steps = [...thought.matchAll(TRACE_STEP)].map((found) => ({
    from: opening + found.index + found[1].length,
    to: opening + found.index + found[0].length,
    tile: found[3] && [Number(found[3]), Number(found[4])],
    expands: found[5] === ":",
    way: WAYS[found[6]],
  }));
  return steps.at(-1)?.to === opening + thought.length ? steps : [];
}

class TraceLayer {
  constructor(maze, grid) {
    Object.assign(this, { maze, grid });
    this.node = svg("g", { class: "trace" });
  }

  // A passage that the trace claims is drawn in red if the maze has a wall there.
  draw(steps, isWriting) {
    const { grid, maze } = this;
    const inside = steps.filter(({ tile }) => tile && maze.walls[tile[0]]?.[tile[1]]);
    const reached = inside.filter((step) => step.way || step.expands);
    const paths = { open: "", through: "" };
    for (const { tile, way } of inside.filter((step) => step.way)) {
      const [gap, next] = [1, 2].map((far) => tile.map((at, axis) => at + far * way[axis]));
      const isOpen = (maze.walls[gap[0]]?.[gap[1]] ?? "#") !== "#";
      paths[isOpen ? "open" : "through"] += grid.line([tile, maze.walls[next[0]]?.[next[1]] ? next : gap]);
    }
    const ring = (kind, step, r) => {
      const [cx, cy] = step ? grid.centre(step.tile) : [];
      return step ? svg("circle", { class: kind, cx, cy, r }) : "";
    };
    this.node.replaceChildren(
      svg("path", { class: "found", d: reached.map(({ tile }) => grid.tile(tile)).join("") }),
      ...Object.entries(paths).map(([kind, d]) => svg("path", { class: kind, d })),
      ring("origin", inside.find((step) => step.expands), 0.12),
      ring("cursor", isWriting && inside.at(-1), 0.45),
    );
  }
}
